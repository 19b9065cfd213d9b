//! What must hold for any text, besides that nothing panics.

use std::sync::LazyLock;

use agentconv::{Converter, Hosts, check, upgrade, upgrade_with_unsafe_fixes};

pub static HOSTS: LazyLock<Hosts> = LazyLock::new(|| Hosts::built_in().unwrap());

/// `choice` picks the two hosts.
pub fn hold_for(choice: u8, text: &str) {
    let hosts: Vec<_> = HOSTS.iter().collect();
    let first = usize::from(choice % 3);
    let (from, to) = (hosts[first], hosts[(first + 1 + usize::from(choice / 3 % 2)) % 3]);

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
