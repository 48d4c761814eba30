//! Downloads, from a server on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use crate::common::{
    Run, Scratch, files,
    sources::{BUILDS, KERNEL},
};

const SPEC: &str = "[cuda]\narchs = [\"8.6\"]\n";

/// Serves one archive. The first folder of a path says how.
struct Site {
    scratch: Scratch,
    address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    fn new() -> Self {
        let scratch = crate::overlay(&[
            ("cudapack.toml", SPEC),
            ("demo/main.cu", KERNEL),
            ("demo/CMakeLists.txt", BUILDS[0].files[0].1),
        ]);
        scratch.pack("demo", "demo-1.0");
        let archive = fs::read(scratch.path("distfiles/demo-1.0.tar.gz")).unwrap();
        let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
        let (address, seen) = (format!("http://{}", listener.local_addr().unwrap()), requests.clone());
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<String> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                seen.lock().unwrap().push(head[0].clone());
                let _ = stream.write_all(&answer(&head[0], &archive));
            }
        });
        Self { scratch, address, requests }
    }

    fn url(&self, how: &str) -> String {
        format!("{}/{how}/demo-1.0.tar.gz", self.address)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cudapack"));
        command.args(args).env_clear().env("XDG_CACHE_HOME", self.scratch.path("cache"));
        command
    }

    fn cudapack(&self, args: &[&str]) -> Run {
        self.scratch.run(&mut self.command(args))
    }

    fn name_in_spec(&self, source: &str) {
        self.scratch
            .write("cudapack.toml", format!("{SPEC}[packages.demo]\nlicense = \"MIT\"\nsource = {{ {source} }}\n"));
    }
}

#[test]
fn a_bump_downloads_both_releases_and_every_new_file() {
    let site = Site::new();
    let addresses = format!("{0}/whole/${{P}}.tar.gz {0}/page/notes-${{PV}}.txt", site.address);
    site.scratch.write("x/demo/demo-0.9.ebuild", format!("EAPI=8\nSRC_URI=\"{addresses}\"\n"));
    site.cudapack(&["bump", "demo", "1.0"]).exits(2).says("pass --fetch");
    assert!(site.requests.lock().unwrap().is_empty());
    site.cudapack(&["bump", "demo", "1.0", "--fetch"]).exits(0);
    let manifest = site.scratch.read("x/demo/Manifest");
    assert!(
        manifest.starts_with("DIST demo-1.0.tar.gz ") && manifest.contains("\nDIST notes-1.0.txt 20 BLAKE2B "),
        "{manifest}"
    );
    assert_eq!(site.requests.lock().unwrap().len(), 3);
}

fn answer(request: &str, archive: &[u8]) -> Vec<u8> {
    let length = format!("200 OK\r\nContent-Length: {}", archive.len());
    let (head, body) = match request.split('/').nth(1).unwrap_or_default() {
        "whole" => (length.as_str(), archive),
        "moved" => ("302 Found\r\nLocation: /whole/demo-1.0.tar.gz\r\nContent-Length: 0", &[][..]),
        "cut" => (length.as_str(), &archive[..40]),
        "unsized" => ("200 OK", &archive[..40]),
        "page" => ("200 OK", &b"<html>Sign in</html>"[..]),
        "huge" => ("200 OK\r\nContent-Length: 9000000000", &[][..]),
        _ => ("404 Not Found\r\nContent-Length: 0", &[][..]),
    };
    [format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").as_bytes(), body].concat()
}

#[test]
fn an_address_is_fetched_once_and_generate_finds_it() {
    let site = Site::new();
    site.cudapack(&["add", &site.url("moved")]).exits(0).says("hash = \"sha256-");
    site.cudapack(&["inspect", &site.url("moved")]).exits(0);
    site.cudapack(&["generate"]).exits(0);
    assert!(site.scratch.read("overlays/gentoo/sci-libs/demo/Manifest").starts_with("DIST demo-1.0.tar.gz"));
    assert_eq!(site.requests.lock().unwrap().len(), 2);
}

#[test]
fn a_failed_download_names_its_cause_and_leaves_nothing() {
    let site = Site::new();
    let before = files(&site.scratch.path(""));
    for (how, cause) in [
        ("absent", "404"),
        ("cut", "cannot download"),
        ("unsized", "it is no .tar.gz archive"),
        ("page", "it is no .tar.gz archive"),
        ("huge", "larger than 2 GiB"),
    ] {
        site.cudapack(&["add", &site.url(how)]).exits(2).says(cause);
        assert_eq!(files(&site.scratch.path("")), before, "{how}");
    }
}

#[test]
fn a_spec_is_fetched_only_under_fetch() {
    let site = Site::new();
    site.name_in_spec(&format!("url = \"{}\"", site.url("whole")));
    site.cudapack(&["generate"]).exits(0).says("source-hash-missing");
    assert!(site.requests.lock().unwrap().is_empty());
    site.cudapack(&["plan", "--fetch", "--format", "json"]).exits(0).says("\"basis\": \"source\"");
    site.cudapack(&["generate", "--fetch", "--distdir", "new"]).exits(0);
    assert!(site.scratch.path("new/demo-1.0.tar.gz").is_file());
}

#[test]
fn the_hash_is_checked_before_use() {
    let site = Site::new();
    site.name_in_spec(&format!("url = \"{}\", hash = \"{:064}\"", site.url("whole"), 1));
    site.cudapack(&["generate", "--fetch", "--distdir", "distfiles/new"]).exits(2).says("it has the hash sha256-");
    assert!(files(&site.scratch.path("distfiles/new")).is_empty());
}

#[test]
fn the_usual_proxy_variables_count() {
    let (site, proxy) = (Site::new(), Site::new());
    let mut command = site.command(&["inspect", &site.url("whole")]);
    site.scratch.run(command.env("http_proxy", &proxy.address)).exits(2);
    assert_eq!((site.requests.lock().unwrap().len(), proxy.requests.lock().unwrap().len()), (0, 1));
    site.scratch.run(command.env("no_proxy", "127.0.0.1")).exits(0);
}

#[test]
fn audit_fetches_what_recipes_name_and_holds_it_against_their_hashes() {
    let site = Site::new();
    let (url, patch) = (site.url("whole"), "--- a/main.cu\n+++ b/main.cu\n@@ -1 +1 @@\n-absent\n+new\n");
    let derivation = |source: &str| {
        format!(
            "{{ stdenv, fetchurl, fetchzip }}: stdenv.mkDerivation {{ pname = \"demo\"; version = \"1.0\"; src = {source}; patches = [ ./a.patch ]; }}"
        )
    };
    site.scratch
        .write("a/demo/demo-1.0.ebuild", format!("EAPI=8\nSRC_URI=\"{url}\"\nPATCHES=( \"${{FILESDIR}}\"/a.patch )\n"));
    site.scratch.write("nix/package.nix", derivation(&format!("fetchurl {{ url = \"{url}\"; }}")));
    ["a/demo/files/a.patch", "nix/a.patch"].iter().for_each(|path| site.scratch.write(path, patch));
    site.cudapack(&["audit"]).exits(0);
    assert!(site.requests.lock().unwrap().is_empty());
    for recipe in ["a", "nix"] {
        site.cudapack(&["audit", "--fetch", recipe]).exits(1).says("patch-failed");
    }
    assert_eq!(site.requests.lock().unwrap().len(), 1);
    site.cudapack(&["audit", "--fetch", "--distdir", "new", "a"]).exits(1).says("patch-failed");
    assert!(site.scratch.path("new/demo-1.0.tar.gz").is_file());

    site.scratch.write("a/demo/Manifest", "DIST demo-1.0.tar.gz 1 BLAKE2B 00 SHA512 11\n");
    site.scratch.write(
        "nix/package.nix",
        derivation(&format!("fetchzip {{ url = \"{url}\"; sha256 = \"{}\"; }}", "1".repeat(64))),
    );
    for recipe in ["a", "nix"] {
        site.cudapack(&["audit", "--fetch", recipe]).exits(1).says("source-unreadable").says("it has the hash");
    }
}
