//! What stands in a build's way, and no key can mend.

use super::{
    entry::{Entry, origins},
    keys::Keys,
};
use crate::{
    lang::{Place, build::Said},
    report::Why,
};

impl Keys<'_> {
    pub(super) fn obstacles(&self, substituted: &[Place], entry: &mut Entry) {
        let reading = &self.original.reading;
        for download in reading.build.downloads.iter().take(5) {
            entry.miss(format!(
                "the build downloads something ({}), which no sandbox allows.",
                origins([&download.place])
            ));
        }
        let absent = reading.unknown.iter().find(|unknown| unknown.why == Why::NotInSource);
        match absent {
            Some(absent) if self.tree.is_file(".gitmodules") => {
                entry.miss(format!("{} is not there; name the submodules in `source.submodules`.", absent.what))
            }
            Some(absent) => entry.miss(format!("{} is not in the source ({}).", absent.what, absent.location)),
            None => {}
        }
        let unread = reading.build.unread.iter().filter(|unknown| unknown.why == Why::Unreadable);
        unread.take(3).for_each(|file| entry.miss(format!("{} was not read ({}).", file.what, file.location)));
        let stands = |stop: &&Said| {
            let is_mended =
                |place: &Place| place.file.path == stop.place.file.path && stop.place.span.contains(&place.span.start);
            reading.refusals.iter().all(|own| own.stop.place != stop.place) && !substituted.iter().any(is_mended)
        };
        for stop in reading.build.stops.iter().filter(stands).take(3) {
            entry.miss(format!("the build may stop at {}: {:.100}", origins([&stop.place]), stop.text));
        }
    }
}
