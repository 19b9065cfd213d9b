//! One of the two hosts that the adapter stands between.

use crate::diagnostic::ticked;
use crate::host::protocol::Protocol;
use crate::host::{Host, Hosts};

#[derive(Clone, Copy)]
pub(super) struct Side<'h> {
    pub host: Host<'h>,
    pub protocol: &'h Protocol,
}

impl<'h> Side<'h> {
    pub fn new(hosts: &'h Hosts, id: &str) -> Result<Self, String> {
        let side = hosts.get(id).and_then(|host| Some(Self { host, protocol: host.table.protocol.as_ref()? }));
        side.ok_or_else(|| format!("this release knows no hooks of a host {}", ticked(id)))
    }
}
