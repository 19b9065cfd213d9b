//! Each fixture goes to every other host. The result has no error, and comes back the same.

use std::fs;
use std::path::Path;

use agentconv::{Converter, Severity, check};

use crate::properties::IDS;
use crate::{HOSTS, text_of};

#[test]
fn fixtures_convert_in_every_direction() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    for from in HOSTS.iter() {
        for path in fs::read_dir(fixtures.join(from.id())).unwrap().map(|entry| entry.unwrap().path()) {
            let (source, stem) = (fs::read_to_string(&path).unwrap(), path.file_stem().unwrap().to_string_lossy());
            for to in HOSTS.iter().filter(|&to| to != from) {
                let converter = Converter::new(to).from(from);
                let conversion = converter.convert(&source);
                let diagnostics: String =
                    conversion.diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect();
                let shown = format!("{}\n{diagnostics}", conversion.text.as_deref().unwrap_or("(refused)\n"));
                // The other directions have no rule of their own, and nobody would read them all.
                let ids = [from.id(), to.id()];
                if ids.contains(&"claude") || ids.iter().all(|id| IDS.contains(id)) {
                    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
                        insta::assert_snapshot!(format!("{}-to-{}-{stem}", from.id(), to.id()), shown);
                    });
                }

                let result = text_of(converter.allow_widening(true).convert(&source));
                assert!(check(to, &result).iter().all(|finding| finding.severity != Severity::Error), "{result}");
                assert_eq!(text_of(Converter::new(from).convert(&result)), source);
            }
        }
    }
}
