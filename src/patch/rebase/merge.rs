//! Merges two changes of one file, and marks where they clash.

use git2::{MergeFileInput, MergeFileOptions};

use super::lines;

const OURS: &str = "the new release";
const BASE: &str = "the old release";
const THEIRS: &str = "the patch";
const MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"];

/// The error is the file with its conflicts marked.
pub fn merged(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, Vec<u8>> {
    // libgit2 merges no binary file, and gives no content for one.
    if [base, ours, theirs].iter().any(|side| side.contains(&0)) {
        return Err(marked(base, ours, theirs));
    }
    // `merge_file` does not start libgit2, and this does.
    git2::Buf::new();
    let [base_side, our_side, their_side] = [base, ours, theirs].map(|content| {
        let mut side = MergeFileInput::new();
        side.content(content);
        side
    });
    let merge = |shows_base: bool| {
        let mut options = MergeFileOptions::new();
        options.patience(true).style_diff3(shows_base).ancestor_label(BASE).our_label(OURS).their_label(THEIRS);
        git2::merge_file(&base_side, &our_side, &their_side, Some(&mut options)).ok()
    };
    // To show the base, it gives up on some conflicts that it could solve.
    match merge(false).filter(git2::MergeFileResult::is_automergeable) {
        Some(result) => Ok(result.content().into()),
        None => Err(merge(true).map_or_else(|| marked(base, ours, theirs), |result| result.content().into())),
    }
}

/// One conflict that holds all of each side.
pub fn marked(base: &[u8], ours: &[u8], theirs: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    for (marker, (label, side)) in MARKERS.into_iter().zip([(OURS, ours), (BASE, base), ("", theirs), (THEIRS, b"")]) {
        text.extend([marker, format!(" {label}").trim_end().as_bytes(), b"\n", side].concat());
        text.extend((!text.ends_with(b"\n")).then_some(b'\n'));
    }
    text
}

/// Whether `text` has a marker of a conflict in `marked`, which may hold lines that only look like one.
pub fn has_markers(text: &[u8], marked: &[u8]) -> bool {
    let count = |text: &[u8], wanted: &[u8]| lines(text).filter(|line| line.trim_ascii_end() == wanted).count();
    let labelled =
        [(0, OURS), (1, BASE), (3, THEIRS)].map(|(at, label)| [MARKERS[at], b" ", label.as_bytes()].concat());
    let look_alikes = count(marked, MARKERS[2]).saturating_sub(count(marked, &labelled[0]));
    labelled.iter().any(|marker| count(text, marker) > 0) || count(text, MARKERS[2]) > look_alikes
}
