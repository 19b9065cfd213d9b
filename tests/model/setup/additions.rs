//! The moves that bring a new thing into the set-up.

use super::Week;
use super::thing::{Host, Kind, MODES, SERVERS};
use super::wish::{Privacy, Turn, Wish};

impl Week {
    pub(super) fn add(&mut self) -> Option<()> {
        let (kind, host) = (*self.dice.pick(self.kinds)?, self.dice.pick(Host::BOTH)?);
        self.add_kind(kind, host, Privacy::Shared)
    }

    pub(super) fn add_private(&mut self) -> Option<()> {
        let (kind, host) = (*self.dice.pick(self.kinds)?, self.dice.pick(Host::BOTH)?);
        match kind {
            Kind::Agent | Kind::Script => self.add_kind(kind, host, Privacy::Private),
            Kind::Note => self.add_kind(kind, Host::Claude, Privacy::Private),
            _ => None,
        }
    }

    /// Types equal entries into both hosts.
    pub(super) fn add_twins(&mut self) -> Option<()> {
        let kind = *self.dice.pick(self.kinds)?;
        if !matches!(kind, Kind::Allow | Kind::Deny | Kind::Hook | Kind::Server) || self.ignored.contains(SERVERS) {
            return None;
        }
        let (id, value) = (self.word(&kind.name()), self.word("v"));
        self.begin(&format!("add {} twins", kind.name()), &format!("{id}-{value}"))?;
        for host in Host::BOTH {
            self.editor().add_entry(kind, host, &id, &value, true);
        }
        let wish = Wish::new(kind, Host::Claude, &value, Privacy::Shared);
        self.wish(&id, Wish { home: None, turn: Turn::Neither, ..wish });
        Some(())
    }

    pub(super) fn add_kind(&mut self, kind: Kind, host: Host, privacy: Privacy) -> Option<()> {
        match kind {
            Kind::Agent | Kind::Skill | Kind::Script => self.add_file(kind, host, privacy),
            Kind::Note => self.add_note(host, privacy),
            // Nobody types what is meant for the team into a file that agentconv has made private.
            _ if self.ignored.contains(host.settings()) => None,
            Kind::Mode => self.add_mode(host),
            _ => self.add_entry(kind, host),
        }
    }

    fn add_entry(&mut self, kind: Kind, host: Host) -> Option<()> {
        let is_private = kind == Kind::Server && self.ignored.contains(host.servers());
        let privacy = if is_private { Privacy::KeptPrivate } else { Privacy::Shared };
        let (id, value, is_plain) = (self.word(&kind.name()), self.value(privacy), self.dice.one_in(3));
        let wish = Wish::new(kind, host, &value, privacy);
        self.begin(&wish.name_of_move("add", host), &format!("{id}-{value} in {host:?}"))?;
        self.editor().add_entry(kind, host, &id, &value, is_plain);
        self.wish(&id, wish);
        Some(())
    }

    fn add_mode(&mut self, host: Host) -> Option<()> {
        if self.wishes.contains_key("mode") {
            return None;
        }
        let mode = self.dice.pick(MODES.into_iter().filter(|mode| *mode != "default"))?;
        let mut wish = Wish::new(Kind::Mode, host, mode, Privacy::Shared);
        // Qwen Code may have a mode already, which stands for Claude Code's default. If that is needed no
        // more, what is typed over it becomes the original.
        if self.sightings().of("mode", Host::Qwen)[0].is_written() {
            wish.home = (host == Host::Claude).then_some(host);
        }
        self.begin(&wish.name_of_move("add", host), &format!("{mode} in {host:?}"))?;
        self.editor().set_mode(host, mode);
        self.wish("mode", wish);
        Some(())
    }

    fn add_note(&mut self, host: Host, privacy: Privacy) -> Option<()> {
        let path = if privacy == Privacy::Shared { host.context() } else { "CLAUDE.local.md" };
        let (id, value) = (self.word("note"), self.value(privacy));
        let wish = Wish::new(Kind::Note, host, &value, privacy);
        self.begin(&wish.name_of_move("add", host), &format!("{id}-{value} in {path}"))?;
        if privacy != Privacy::Shared {
            self.ignore(path);
        }
        self.editor().add_line(path, &format!("Mind {id}-{value}."));
        self.wish(&id, wish);
        Some(())
    }

    fn add_file(&mut self, kind: Kind, mut host: Host, privacy: Privacy) -> Option<()> {
        let (id, value) = (self.word(&kind.name()), self.value(privacy));
        let mut wish = Wish::new(kind, host, &value, privacy);
        let file = match kind {
            Kind::Agent => format!("agents/{id}.md"),
            Kind::Skill => format!("skills/{id}/SKILL.md"),
            _ => {
                let (skill, home) = self.some_skill()?;
                if privacy != Privacy::Shared || self.sightings().of(&skill, host).is_empty() {
                    host = home;
                }
                // Wherever it is typed, its original is the one beside the skill's.
                (wish.home, wish.turn) = (Some(home), Turn::Only(host));
                format!("skills/{skill}/{}{id}.txt", if self.dice.one_in(2) { "scripts/" } else { "" })
            }
        };
        let path = format!(".{}/{file}", host.id());
        self.begin(&wish.name_of_move("add", host), &format!("{id}-{value} in {path}"))?;
        if privacy != Privacy::Shared {
            self.ignore(&path);
        }
        self.editor().add_file(kind, &path, &id, &value);
        self.wish(&id, Wish { file: Some(file), ..wish });
        Some(())
    }

    /// Its id and its home. If there is none, one is added.
    fn some_skill(&mut self) -> Option<(String, Host)> {
        let is_skill = |wish: &Wish| wish.kind == Kind::Skill && wish.value.is_some();
        if !self.wishes.values().any(is_skill) {
            let host = self.dice.pick(Host::BOTH)?;
            self.add_file(Kind::Skill, host, Privacy::Shared)?;
        }
        let (id, wish) = self.dice.pick(self.wishes.iter().filter(|(_, wish)| is_skill(wish)))?;
        Some((id.clone(), wish.home?))
    }
}
