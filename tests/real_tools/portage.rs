//! Real Portage in a prefix of its own, over the stand-in main tree.

use std::{
    fs,
    os::unix::fs::{MetadataExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    common::{Run, Scratch, repository},
    tools,
};

const CHOST: &str = "x86_64-pc-linux-gnu";

pub struct Portage<'a> {
    scratch: &'a Scratch,
    cuda: &'a str,
}

impl<'a> Portage<'a> {
    pub fn new(scratch: &'a Scratch, cuda: &'a str) -> Self {
        scratch.copy(&repository("tests/stand-ins/gentoo"), "gentoo");
        let at = |path: &str| scratch.path(path).display().to_string();
        let owner = fs::metadata(scratch.path("")).unwrap();
        let settings = [
            ("ACCEPT_KEYWORDS", "~amd64".into()),
            (
                "FEATURES",
                "-userpriv -userfetch -usersandbox -sandbox -ipc-sandbox -network-sandbox -pid-sandbox -news".into(),
            ),
            ("MAKEOPTS", "-j8".into()),
            ("DISTDIR", at("distfiles")),
            ("PKGDIR", at("prefix/packages")),
            ("PORTAGE_TMPDIR", at("prefix/tmp")),
            ("PORTAGE_INST_UID", owner.uid().to_string()),
            ("PORTAGE_INST_GID", owner.gid().to_string()),
            ("GENTOO_MIRRORS", String::new()),
            ("FETCHCOMMAND", r"false \${FILE}".into()),
            ("RESUMECOMMAND", r"false \${FILE}".into()),
        ];
        scratch.write(
            "prefix/etc/portage/make.conf",
            settings.map(|(name, value): (_, String)| format!("{name}=\"{value}\"\n")).concat(),
        );
        let repositories =
            format!("[gentoo]\nlocation = {}\n[cudapack]\nlocation = {}\n", at("gentoo"), at("overlays/gentoo"));
        scratch.write("prefix/etc/portage/repos.conf", format!("[DEFAULT]\nmain-repo = gentoo\n{repositories}"));
        fs::create_dir_all(scratch.path("prefix/tmp")).unwrap();

        let mut links = vec![
            ("share".to_owned(), tools::path("python/share")),
            ("etc/portage/make.profile".into(), scratch.path("gentoo/profiles/default")),
            ("tools/gtar".into(), "/usr/bin/tar".into()),
        ];
        // As Gentoo lays the toolkit out.
        let target = "targets/x86_64-linux";
        let folders = [("include", format!("{target}/include")), ("lib64", format!("{target}/lib"))];
        for (name, real) in folders.into_iter().chain(["bin", "lib", "nvvm", "targets"].map(|name| (name, name.into())))
        {
            links.push((format!("opt/cuda/{name}"), tools::path(&format!("cuda-{cuda}/{real}"))));
        }
        for driver in ["gcc", "g++"] {
            links.push((format!("usr/{CHOST}/gcc-bin/12/{driver}"), format!("/usr/bin/{driver}-12").into()));
            links.push((format!("tools/{CHOST}-{driver}-11"), format!("/usr/bin/{driver}-11").into()));
        }
        for program in ["cargo", "rustc"] {
            links.push((format!("tools/{program}"), Path::new(env!("CARGO")).with_file_name(program)));
        }
        for (link, target) in links {
            let link = scratch.path("prefix").join(link);
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(target, link).unwrap();
        }
        Self { scratch, cuda }
    }

    /// Runs `ebuild` up to `phase`, with `variables` as the user's own settings.
    pub fn run(&self, ebuild: &str, phase: &str, variables: &[(&str, &str)]) -> Run {
        self.scratch.run(self.command("ebuild", variables).arg(self.scratch.path(ebuild)).args(["clean", phase]))
    }

    /// What `emerge` would do for `target`.
    pub fn resolve(&self, target: &str) -> Run {
        self.scratch.run(self.command("emerge", &[]).args(["--pretend", "--verbose", "--autounmask=n", target]))
    }

    pub fn pretend_installed(&self, package: &str) {
        self.scratch.write(&format!("prefix/var/db/pkg/{package}/SLOT"), "0\n");
        self.scratch.write(&format!("prefix/var/db/pkg/{package}/EAPI"), "8\n");
    }

    /// The version that Portage would install, if any.
    pub fn best_visible(&self, package: &str) -> String {
        let root = self.scratch.path("prefix");
        self.scratch.run(self.command("portageq", &[]).arg("best_visible").arg(root).arg(package)).stdout.trim().into()
    }

    fn command(&self, program: &str, variables: &[(&str, &str)]) -> Command {
        let prefix = self.scratch.path("prefix");
        let id = |flag| self.scratch.run(Command::new("id").arg(flag)).stdout.trim().to_owned();
        let folders = [
            prefix.join("tools"),
            tools::path(&format!("cuda-{}/bin", self.cuda)),
            tools::path("python/bin"),
            "/usr/bin".into(),
            "/bin".into(),
        ];
        let mut command = Command::new(tools::path("python/bin").join(program));
        command.env_clear().envs(variables.iter().copied()).env("PATH", std::env::join_paths(folders).unwrap());
        command
            .env("HOME", &prefix)
            .env("PORTAGE_OVERRIDE_EPREFIX", &prefix)
            .env("NOCOLOR", "true")
            .env("LANG", "C.UTF-8");
        // FindCUDA would take a second nvcc of conda-forge's, which cannot find its own parts.
        command.env("CUDA_NVCC_EXECUTABLE", prefix.join("opt/cuda/bin/nvcc"));
        command.env("PORTAGE_USERNAME", id("-un")).env("PORTAGE_GRPNAME", id("-gn"));
        command
    }

    /// The `/usr` that `package`, as in `sci-libs/probe-1.0`, installed.
    pub fn image(&self, package: &str) -> PathBuf {
        let prefix = self.scratch.path("prefix");
        prefix.join(format!("tmp/portage/{package}/image{}/usr", prefix.display()))
    }
}
