//! Letting one host read the others' context files, such as `CLAUDE.md`, each of them once.
//!
//! The sources make an `offer` of their files. A target takes those by `imports`, or else by a `listing` in its settings.

mod imports;
mod listing;
mod offer;

use self::imports::Imports;
use self::listing::Listing;
use self::offer::Offer;
use super::entries::Need;
use super::outcome::Outcome;
use super::run_context::RunContext;
use crate::discover::{ContextFiles, HostFolder};

pub(crate) struct ContextTransfer<'c> {
    sources: Vec<ContextFiles<'c>>,
    target: ContextFiles<'c>,
    context: &'c RunContext,
}

impl<'c> ContextTransfer<'c> {
    /// There is none if the target has no such files.
    pub fn new(
        from: impl Iterator<Item = &'c HostFolder<'c>>,
        to: &'c HostFolder,
        context: &'c RunContext,
    ) -> Option<Self> {
        let files = |folder| ContextFiles::of(folder, context.environment.as_ref()?, &context.disk);
        Some(Self { target: files(to)?, sources: from.filter_map(files).collect(), context })
    }

    /// The transfers of one site run in this order, since each changes what the later ones have to take.
    pub fn turn(&self) -> impl Ord + use<> {
        (self.target.layout.import.is_none(), self.target.layout.repeats_imports)
    }

    /// Returns the entries that the target's settings need, too.
    pub fn run(&self, prunes: bool) -> (Option<Need>, Vec<Outcome>) {
        let offer = self.offer();
        let (need, mut outcomes) = match self.target.layout.import {
            Some(_) => (None, self.imports(&offer).add(prunes)),
            None => self.listing(&offer).add(prunes),
        };
        outcomes.extend(offer.warnings(self.context));
        (need, outcomes)
    }

    /// Takes away the lines and the copies by which the target reads the sources' files.
    pub fn withdraw(&self) -> Vec<Outcome> {
        match self.target.layout.import {
            Some(_) => self.imports(&self.offer()).withdraw(),
            None => self.listing(&self.offer()).withdraw(),
        }
    }

    /// How many of the sources' files the target does not read yet.
    pub fn pending(&self) -> usize {
        match self.target.layout.import {
            Some(_) => self.imports(&self.offer()).pending(),
            None => self.listing(&self.offer()).pending(),
        }
    }

    fn offer(&self) -> Offer<'_> {
        Offer::of(&self.sources, &self.target, self.context)
    }

    fn imports<'t>(&'t self, offer: &'t Offer<'t>) -> Imports<'t> {
        Imports { offer, target: &self.target, context: self.context }
    }

    fn listing<'t>(&'t self, offer: &'t Offer<'t>) -> Listing<'t> {
        Listing { offer, target: &self.target, context: self.context }
    }
}
