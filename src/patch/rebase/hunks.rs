//! Without the release that a patch was made for, each hunk is judged by its own context.

use super::{Application, Clash, Conflict, Layer, Rebased, Unread, lines, merge::marked, read};
use crate::{
    files::unpacked::base_name,
    patch::{Change, Hunk, Options, Patch, Section},
};

#[derive(PartialEq, Eq)]
enum Fit {
    /// With the fuzz that it needs.
    Applies(usize),
    IsThere,
    Fails,
}

impl Rebased {
    pub(super) fn place_hunks(&mut self, application: Application, new: &Layer) -> Result<(), Unread> {
        let mut layer = new.clone();
        for section in &application.patch.sections {
            let patch = &Patch { sections: vec![section.clone()] };
            self.place_section(Application { patch, ..application }, &layer)?;
            layer.make(&self.changes);
        }
        self.changes.retain(|path, bytes| *bytes != new.bytes(path));
        Ok(())
    }

    fn place_section(&mut self, alone: Application, layer: &Layer) -> Result<(), Unread> {
        let section = alone.directed(&alone.patch.sections[0]);
        let Some(path) = self.file_for(alone, &section, layer) else { return Ok(()) };
        let (ours, header) = (read(layer, &path)?, &section.header);
        let is_whole_file = header.old.is_absent || header.new.is_absent || header.is_rename || header.is_copy;
        if let Some(content) = ours.as_deref().filter(|_| !is_whole_file) {
            self.place_in(&path, content, &section, alone.options);
            return Ok(());
        }
        let undoing = &Options { reverses: !alone.options.reverses, ..alone.options.clone() };
        if let Some(changes) = layer.tried_exactly(alone) {
            self.changes.extend(changes);
        } else if is_whole_file && layer.tried_exactly(Application { options: undoing, ..alone }).is_some() {
            self.is_partly_merged = true;
        } else {
            let side = |without| section.hunks.iter().flat_map(|hunk| hunk.side(without)).collect::<Vec<u8>>();
            let marked = marked(&side(Change::Added), ours.as_deref().unwrap_or_default(), &side(Change::Removed));
            let clash = match ours {
                None => Clash::FileIsGone,
                Some(_) if header.new.is_absent => Clash::DeletesChangedFile,
                Some(_) => Clash::Lines,
            };
            self.conflicts.push(Conflict { path, clash, ours, marked });
        }
        Ok(())
    }

    /// The one that it names, or else the only one of that name which it fits.
    fn file_for(&mut self, alone: Application, section: &Section, layer: &Layer) -> Option<String> {
        let named: Vec<String> = alone.paths().collect();
        let shortest = named.iter().min_by_key(|path| (layer.entry(path).is_none(), path.len()))?.clone();
        if layer.entry(&shortest).is_some() || section.header.old.is_absent || section.hunks.is_empty() {
            return Some(shortest);
        }
        let fits = |path: &&str| layer.bytes(path).is_some_and(|own| section.on(&own, 0, alone.options).is_some());
        let namesakes = layer.tree.below(alone.folder).filter(|path| base_name(path) == base_name(&shortest));
        let [moved] = namesakes.filter(fits).collect::<Vec<_>>()[..] else { return Some(shortest) };
        self.moves.insert(shortest, moved.into());
        Some(moved.into())
    }

    fn place_in(&mut self, path: &str, content: &[u8], section: &Section, options: &Options) {
        let fits: Vec<Fit> = section.hunks.iter().map(|hunk| fit(hunk, section, content, options)).collect();
        let those = |is_wanted: fn(&Fit) -> bool| {
            section.hunks.iter().zip(&fits).filter(move |(_, fit)| is_wanted(fit)).map(|(hunk, _)| hunk)
        };
        self.is_partly_merged |= fits.contains(&Fit::IsThere);
        self.is_guessed |= fits.iter().any(|fit| matches!(fit, Fit::Applies(1..)));
        let fitting = section.with_hunks(those(|fit| matches!(fit, Fit::Applies(_))).cloned().collect());
        let (result, failed): (_, Vec<_>) = match fitting.on(content, options.fuzz, options) {
            Some(result) => (result, those(|fit| *fit == Fit::Fails).collect()),
            None => (content.to_vec(), those(|fit| *fit != Fit::IsThere).collect()),
        };
        if failed.is_empty() {
            self.changes.insert(path.into(), Some(result.into()));
            return;
        }
        let marked = with_markers(&result, &failed);
        self.conflicts.push(Conflict { path: path.into(), clash: Clash::Lines, ours: Some(content.into()), marked });
    }
}

/// A hunk that is there already may apply again with fuzz, so the direction that needs less decides.
fn fit(hunk: &Hunk, section: &Section, content: &[u8], options: &Options) -> Fit {
    let least_fuzz = |hunk: Hunk, most: usize| {
        let alone = section.with_hunks(vec![hunk]);
        (0..=most).find(|&fuzz| alone.on(content, fuzz, options).is_some())
    };
    // With no context left, a hunk that only adds lines fits anywhere.
    let context = hunk.margins().0.max(hunk.margins().1).saturating_sub(1);
    match (least_fuzz(hunk.clone(), options.fuzz.min(context)), least_fuzz(hunk.reversed(), context.min(1))) {
        (Some(0), _) => Fit::Applies(0),
        (Some(forward), Some(back)) if forward == back => Fit::Fails,
        (Some(forward), back) if back.is_none_or(|back| forward < back) => Fit::Applies(forward),
        (_, Some(_)) => Fit::IsThere,
        (_, None) => Fit::Fails,
    }
}

/// Each hunk stands as a conflict at the line that it names.
fn with_markers(content: &[u8], hunks: &[&Hunk]) -> Vec<u8> {
    let mut lines: Vec<Vec<u8>> = lines(content).map(<[u8]>::to_vec).collect();
    let whole_lines = lines.len() - usize::from(!content.is_empty() && !content.ends_with(b"\n"));
    for hunk in hunks.iter().rev() {
        let conflict = marked(&hunk.side(Change::Added), b"", &hunk.side(Change::Removed));
        lines.insert(hunk.starts.0.saturating_sub(1).min(whole_lines), conflict);
    }
    lines.concat()
}
