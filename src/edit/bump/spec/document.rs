//! The spec's text while it is being changed. Its comments and its layout stay.

use anyhow::{Context, Result, ensure};
use similar::{DiffTag, TextDiff};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::base::text::{self, Edit};

#[derive(Clone)]
pub struct Document {
    saved: Vec<u8>,
    root: DocumentMut,
}

/// Keys from the top down. They match in any letter case.
pub type Keys<'k> = &'k [&'k str];

impl Document {
    pub fn parse(saved: Vec<u8>) -> Result<Self> {
        let is_utf8 = text::marked_encoding(&saved).is_none_or(|own| own == encoding_rs::UTF_8);
        ensure!(is_utf8, "the spec is UTF-16; save it as UTF-8 to have it edited");
        Ok(Self { root: text::decode(&saved).parse().context("cannot edit the spec")?, saved })
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    /// Each line that did not change keeps its bytes.
    pub fn bytes(&self) -> Vec<u8> {
        let (old, new) = (text::decode(&self.saved), self.text());
        let diff = TextDiff::from_lines(&old, &new);
        let starts: Vec<usize> = [0].into_iter().chain(old.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let (lines, start): (Vec<&str>, _) =
            (new.split_inclusive('\n').collect(), |line| *starts.get(line).unwrap_or(&old.len()));
        let changed = diff.ops().iter().map(|op| op.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
        let edits =
            changed.map(|(_, from, to)| Edit { span: start(from.start)..start(from.end), text: lines[to].concat() });
        text::edited(&self.saved, &edits.collect::<Vec<_>>())
    }

    pub fn item(&mut self, keys: Keys) -> Option<&mut Item> {
        keys.iter().try_fold(self.root.as_item_mut(), |item, key| member(item.as_table_like_mut()?, key))
    }

    /// A number counts as it is written.
    pub fn string(&mut self, keys: Keys) -> Option<String> {
        self.item(keys)?.as_value().map(written)
    }

    /// Makes the tables above it where they are missing.
    pub fn set(&mut self, keys: Keys, value: impl Into<Value>) {
        let mut value = value.into();
        if let Some(old) = self.item(keys).and_then(Item::as_value_mut) {
            *value.decor_mut() = old.decor().clone();
            *old = value;
            return;
        }
        let Some((key, above)) = keys.split_last() else { return };
        if self.item(above).is_none() {
            let mut table = InlineTable::new();
            table.set_dotted(true);
            self.set(above, table);
        }
        if let Some(table) = self.item(above).and_then(Item::as_table_like_mut) {
            table.insert(key, Item::Value(value));
        }
        self.tidy(above);
    }

    pub fn remove(&mut self, keys: Keys) -> Option<Item> {
        let (key, above) = keys.split_last()?;
        let table = self.item(above)?.as_table_like_mut()?;
        let own = table.iter().find(|(own, _)| own.eq_ignore_ascii_case(key))?.0.to_owned();
        let removed = table.remove(&own);
        self.tidy(above);
        removed
    }

    /// An inline table keeps the blank before its end with its last value.
    fn tidy(&mut self, keys: Keys) {
        self.item(keys)
            .and_then(Item::as_inline_table_mut)
            .filter(|own| !own.is_dotted())
            .into_iter()
            .for_each(InlineTable::fmt);
    }

    /// One value stands for a list of one.
    pub fn list(&mut self, keys: Keys) -> Option<&mut Array> {
        if let Some(only) = self.item(keys)?.as_value().filter(|own| !own.is_array()).cloned() {
            self.set(keys, Array::from_iter([only.decorated("", "")]));
        }
        self.item(keys)?.as_array_mut()
    }

    /// Puts `new` in place of each `old` in a list, or takes those out.
    pub fn replace_in(&mut self, keys: Keys, old: &str, new: Option<&str>) {
        let Some(list) = self.list(keys) else { return };
        let first = list.get(0).and_then(|own| own.decor().prefix().cloned());
        for at in
            (0..list.len()).rev().filter(|at| list.get(*at).map(written).as_deref() == Some(old)).collect::<Vec<_>>()
        {
            _ = match new {
                Some(new) => list.replace(at, new),
                None => list.remove(at),
            };
        }
        let is_on_one_line = !list.to_string().contains('\n');
        if let Some((own, prefix)) = list.get_mut(0).zip(first).filter(|_| is_on_one_line) {
            own.decor_mut().set_prefix(prefix);
        }
        if list.is_empty() {
            self.set(keys, Array::new());
        }
    }

    /// Beside the table at `keys`, and right after it in the text.
    pub fn copy_table(&mut self, keys: Keys, name: &str) -> Option<()> {
        let mut copy = self.item(keys)?.clone();
        if let Some(table) = copy.as_table_mut() {
            *table.decor_mut() = Table::new().decor().clone();
        }
        self.item(keys.split_last()?.1)?.as_table_like_mut()?.insert(name, copy);
        Some(())
    }
}

pub fn member<'t>(table: &'t mut dyn TableLike, key: &str) -> Option<&'t mut Item> {
    table.iter_mut().find(|(own, _)| own.get().eq_ignore_ascii_case(key)).map(|(_, item)| item)
}

pub fn written(value: &Value) -> String {
    value.as_str().map_or_else(|| value.clone().decorated("", "").to_string(), Into::into)
}
