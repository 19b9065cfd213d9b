//! x
#![allow(dead_code, unused_imports)]
mod agent;
mod diagnostic;
mod document;
mod host;
