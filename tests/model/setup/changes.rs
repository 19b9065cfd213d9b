//! The moves that change a thing, or take it away, on either side.

use super::Week;
use super::thing::{Host, Kind, MODES, Sighting};
use super::wish::{Privacy, Turn, Wish};

impl Week {
    pub(super) fn edit(&mut self) -> Option<()> {
        let (seen, wish) = self.some_thing(self.kinds)?;
        // Nobody could tell an edited deny rule from a deleted one, which is written again, and a new one.
        if wish.kind == Kind::Deny && wish.home != Some(seen.host) {
            return None;
        }
        let value = self.next_value(&seen, &wish);
        self.begin(&wish.name_of_move("edit", seen.host), &format!("{} to {value} in {}", seen.label(), seen.path))?;
        self.editor().change(wish.kind, &seen, &value);
        // An edited rule that its old original's host would not give again becomes the original itself.
        let home = wish.home.filter(|home| wish.kind != Kind::Allow || *home == seen.host);
        self.wish(&seen.id, Wish { value: Some(value), turn: Turn::Only(seen.host), home, ..wish });
        Some(())
    }

    fn next_value(&mut self, seen: &Sighting, wish: &Wish) -> String {
        if wish.kind == Kind::Mode {
            return self.dice.pick(MODES.into_iter().filter(|mode| *mode != seen.value)).unwrap().to_owned();
        }
        let word = self.value(wish.privacy);
        // A rule about a folder is narrowed to a folder within it.
        if wish.kind == Kind::Allow && seen.text.contains("/**") { format!("{}/{word}", seen.value) } else { word }
    }

    pub(super) fn delete(&mut self) -> Option<()> {
        let (seen, wish) = self.some_thing(self.kinds)?;
        let is_original = wish.home == Some(seen.host);
        // An edit that has yet to go home would be deleted too.
        if !is_original && wish.turn != Turn::Either {
            return None;
        }
        let value = match wish.kind {
            Kind::Allow => None,
            Kind::Mode if is_original && seen.host == Host::Claude => Some("default".to_owned()),
            Kind::Mode | Kind::Skill => return None,
            // Which of two equal entries counts as the original is agentconv's choice.
            _ if wish.home.is_none() => return None,
            _ if wish.kind.is_file() && wish.privacy == Privacy::KeptPrivate => return None,
            _ if is_original => None,
            // It is written again.
            _ => wish.value.clone(),
        };
        self.begin(&wish.name_of_move("delete", seen.host), &format!("{} in {}", seen.label(), seen.path))?;
        self.editor().remove(wish.kind, &seen);
        self.wish(&seen.id, Wish { value, turn: Turn::Neither, ..wish });
        Some(())
    }

    /// Deletes a skill's folder, with all that is in it.
    pub(super) fn delete_skill(&mut self) -> Option<()> {
        let (seen, skill) = self.some_thing(&[Kind::Skill])?;
        let mut contents = self.wishes.clone();
        contents.retain(|_, wish| wish.file.as_ref().is_some_and(|file| file.contains(&seen.id)));
        if contents.values().any(|wish| wish.turn != Turn::Either || wish.privacy == Privacy::KeptPrivate) {
            return None;
        }
        let folder = seen.path.trim_end_matches("SKILL.md");
        self.begin(&skill.name_of_move("delete", seen.host), folder)?;
        for path in self.project.tree().0.keys().filter(|path| path.starts_with(folder)) {
            self.project.remove(path);
        }
        for (id, mut wish) in contents {
            if skill.home == Some(seen.host) {
                wish.value = None;
            }
            self.wish(&id, Wish { turn: Turn::Neither, ..wish });
        }
        Some(())
    }

    pub(super) fn rename_script(&mut self) -> Option<()> {
        let (seen, wish) = self.some_thing(&[Kind::Script])?;
        // A file is known again by its text, and git would not ignore it under the new name.
        if wish.turn != Turn::Either || wish.privacy != Privacy::Shared {
            return None;
        }
        let folder = wish.file.as_ref()?.rsplit_once('/')?.0;
        let file = format!("{folder}/{}.txt", self.word("name"));
        let path = format!(".{}/{file}", seen.host.id());
        self.begin(&wish.name_of_move("rename", seen.host), &format!("{} to {path}", seen.path))?;
        self.project.write_text(&path, &self.project.read(&seen.path));
        self.project.remove(&seen.path);
        self.wish(&seen.id, Wish { file: Some(file), turn: Turn::Neither, ..wish });
        Some(())
    }

    /// This is no edit, so the other side keeps its turn.
    pub(super) fn swap_line_ends(&mut self) -> Option<()> {
        let (seen, _) = self.some_thing(&[Kind::Script])?;
        self.begin("swap CRLF and LF", &seen.path)?;
        let text = self.project.read(&seen.path);
        let swapped = if text.contains('\r') { text.replace('\r', "") } else { text.replace('\n', "\r\n") };
        self.project.write_text(&seen.path, &swapped);
        // A script's line ends matter, so this is an edit.
        self.is_in_step = false;
        Some(())
    }

    /// The sync has to fail and keep both edits. Then one of the two people gives way.
    pub(super) fn edit_both_sides(&mut self) -> Option<()> {
        let (ours, wish) = self.some_thing(&[Kind::Hook, Kind::Server, Kind::Mode, Kind::Skill, Kind::Script])?;
        let theirs = (*self.sightings().of(&ours.id, ours.host.other()).first()?).clone();
        let is_theirs_open = theirs.is_written() && !self.ignored.contains(&theirs.path);
        if wish.turn != Turn::Either || wish.privacy != Privacy::Shared || !is_theirs_open {
            return None;
        }
        let (our_value, their_value) = (self.next_value(&ours, &wish), self.next_value(&theirs, &wish));
        if our_value == their_value {
            return None;
        }
        let details = format!("{} to {our_value} in {}, to {their_value} in {}", ours.label(), ours.path, theirs.path);
        self.begin(&format!("contest {}", wish.kind.name()), &details)?;
        self.editor().change(wish.kind, &ours, &our_value);
        self.editor().change(wish.kind, &theirs, &their_value);

        self.wishes.remove(&ours.id);
        self.run_lawfully("sync", 1);
        let after = self.sightings();
        let has_both = after.has(&ours.id, ours.host, &our_value) && after.has(&ours.id, theirs.host, &their_value);
        assert!(has_both, "a word is lost: one side of the conflict in {}", ours.id);

        self.log.push(format!("take {their_value} back in {}", theirs.path));
        self.editor().change(wish.kind, &Sighting { value: their_value, ..theirs.clone() }, &theirs.value);
        self.wish(&ours.id, Wish { value: Some(our_value), turn: Turn::Only(ours.host), ..wish });
        Some(())
    }
}
