//! Merging two edits of one file, all three in one host's words: field by field, and line by line.
//!
//! A tool that either side took away stays away. Where that cannot be, there is no merge.

use super::back::{merge, restate};
use super::writer::list_role;
use crate::collections::{HashSet, IndexSet};
use crate::diagnostic::ticked;
use crate::document::edit::Splice;
use crate::document::merge::{merge_lines, one_sided};
use crate::document::{Chunk, Document, with_line_ends};
use crate::host::Host;
use crate::host::schema::Type;
use crate::item::{Grants, Item};
use crate::read::Reading;
use crate::role::Role;

/// The merged text with the line ends of `ours`, or the part in which the edits overlap.
pub(crate) fn merge_files(host: Host, base: &str, ours: &str, theirs: &str) -> Result<String, String> {
    let texts = [base, ours, theirs].map(|text| with_line_ends(text, "\n"));
    let read = |text| Reading::new(host, text).map_err(|_| "its frontmatter".to_owned());
    let versions = [read(&texts[0])?, read(&texts[1])?, read(&texts[2])?];
    let documents = versions.each_ref().map(|reading| &reading.document);

    let mut splices = merge_entries(host, documents)?;
    splices.extend(merge_comments(documents));
    let prompt = merge_lines(documents.map(Document::body)).ok_or("its prompt")?;
    splices.push(Splice { range: documents[1].fences.body.clone(), text: prompt });
    let text = documents[1].apply(splices);

    let merged = read(&text)?;
    let wanted = merged_item(host, versions.each_ref().map(|reading| &reading.item), &merged.item)?;
    let was_faulty = versions[1].actual() != Some(&versions[1].item) || versions[2].actual() != Some(&versions[2].item);
    let text = restate(&merged, &wanted, was_faulty).map_err(|_| "its frontmatter")?;
    let line_end = host.parse(ours).map_or("\n", |document| document.line_end());
    Ok(with_line_ends(&text, line_end).into_owned())
}

/// What brings their changes to the entries into our text.
fn merge_entries(host: Host, documents: [&Document; 3]) -> Result<Vec<Splice>, String> {
    let [base, ours, theirs] = documents;
    let keys: IndexSet<_> = theirs.fields.keys().chain(base.fields.keys()).collect();
    let (mut splices, mut added) = (Vec::new(), String::new());
    for key in keys {
        let entries @ [_, _, their_entry] =
            documents.map(|document| document.entry(key).map_or("", |chunk| document.source(chunk)));
        let [old_value, our_value, their_value] =
            documents.map(|document| document.fields.get(key).map(|field| field.node.to_value()));
        let text = match merge_lines(entries) {
            Some(text) => text,
            // Lists of names are merged by their entries, afterwards.
            None if list_role(host, key).is_some() => continue,
            // One side may only have changed the layout.
            None if our_value == old_value => their_entry.to_owned(),
            None if their_value == old_value || their_value == our_value => continue,
            None => return Err(format!("its {}", ticked(key))),
        };
        match ours.entry(key) {
            Some(chunk) => splices.push(Splice { range: chunk.span.clone(), text }),
            None => added += &text,
        }
    }
    splices.push(ours.append(&added));
    Ok(splices)
}

/// The comments that they removed go, and those that they added come above the same entry.
fn merge_comments([base, ours, theirs]: [&Document; 3]) -> Vec<Splice> {
    let [in_base, in_ours, in_theirs] = [base, ours, theirs]
        .map(|document| HashSet::from_iter(comments(document).map(|(_, chunk)| document.source(chunk))));
    let is_removed =
        |(_, chunk): &(usize, &Chunk)| in_base.contains(ours.source(chunk)) && !in_theirs.contains(ours.source(chunk));
    let removed = comments(ours).filter(is_removed).map(|(_, chunk)| ours.splice(chunk.span.clone(), ""));
    let is_added = |(_, chunk): &(usize, &Chunk)| {
        !in_base.contains(theirs.source(chunk)) && !in_ours.contains(theirs.source(chunk))
    };
    let added = comments(theirs).filter(is_added).map(|(index, chunk)| {
        let below = theirs.chunks[index..].iter().find_map(|chunk| ours.entry(chunk.key()?));
        let at = below.map_or(ours.fences.frontmatter.end, |entry| entry.span.start);
        ours.splice(at..at, theirs.source(chunk))
    });
    removed.chain(added).collect()
}

fn comments<'d>(document: &'d Document) -> impl Iterator<Item = (usize, &'d Chunk)> {
    let is_comment = |(_, chunk): &(usize, &Chunk)| chunk.key().is_none() && !document.source(chunk).trim().is_empty();
    document.chunks.iter().enumerate().filter(is_comment)
}

/// The item that the merged file has to state. `by_text` is what the merged entries give.
fn merged_item(host: Host, items: [&Item; 3], by_text: &Item) -> Result<Item, String> {
    let [base, ours, theirs] = items;
    let (by_value, mut item) = (merge(host, ours, base, theirs), by_text.clone());
    for role in ours.differing_roles(theirs).iter().filter(|role| !role.is_tool_list()) {
        let row = host.field(role);
        match one_sided(items.map(|item| item.get(role))) {
            Some(value) => item.set(role.clone(), value.cloned()),
            None if row.is_some_and(|row| row.r#type == Type::List) => item.copy_role(role, &by_value),
            // Their lines merged, or there would have been no text.
            None if by_text
                .get(role)
                .is_some_and(|value| value.is_object() || value.is_array() || *role == Role::Description) => {}
            None => return Err(format!("its {}", ticked(row.map_or("", |row| &row.key)))),
        }
    }
    let with_tools = |tools| Item { tools, ..item.clone() };
    let candidates = [by_text.tools.clone(), by_value.tools, ours.tools.stricter(&theirs.tools)].map(with_tools);
    let keeps_both = |merged: &Item| [ours, theirs].iter().all(|side| keeps_change(host, base, side, merged));
    candidates.into_iter().find(keeps_both).ok_or_else(|| "its tools".to_owned())
}

/// Whether `merged` has every tool that `side` gained, and no tool or ability that it lost.
fn keeps_change(host: Host, base: &Item, side: &Item, merged: &Item) -> bool {
    let [base, side, merged] = [base, side, merged].map(|item| Grants::of(host, item));
    let lost_abilities = &base.abilities() - &side.abilities();
    side.beyond(&base).all(|gained| merged.has(gained))
        && base.beyond(&side).all(|lost| !merged.has(lost))
        && merged.abilities().is_disjoint(&lost_abilities)
}
