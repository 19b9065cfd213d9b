//! What must hold for any text, besides that nothing panics.

pub mod folder;

use std::sync::LazyLock;

use agentconv::{Converter, Hosts, check, upgrade, upgrade_with_unsafe_fixes};

pub static HOSTS: LazyLock<Hosts> = LazyLock::new(|| Hosts::built_in().unwrap());

/// `choice` picks the two hosts.
pub fn hold_for(choice: u8, text: &str) {
    let hosts: Vec<_> = HOSTS.iter().collect();
    let (choice, count) = (usize::from(choice), hosts.len());
    let distance = 1 + choice / count % (count - 1);
    let (from, to) = (hosts[choice % count], hosts[(choice + distance) % count]);

    check(from, text);
    upgrade_with_unsafe_fixes(from, text);
    let upgraded = upgrade(from, text);
    assert_eq!(upgrade(from, &upgraded), upgraded, "an upgrade settles in one run");

    if let Some(there) = Converter::new(to).from(from).allow_widening(true).convert(text).text {
        let back = Converter::new(from).convert(&there);
        // A file that has a record of its own goes back to its origin instead.
        assert!(back.text.as_deref() == Some(text) || text.contains("# agentconv"), "{there}\n{back:#?}");
    }
}
