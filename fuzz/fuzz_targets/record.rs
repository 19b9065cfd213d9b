//! A converted file whose text and record are forged, with a check that is right.
#![no_main]

use agentconv::Converter;
use agentconv_fuzz::HOSTS;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(text) = str::from_utf8(data) else { return };
    let Some((before, rest)) = text.split_once("# agentconv ") else { return };
    let Some((header, after)) = rest.split_once('\n') else { return };
    let title = format!("# agentconv {}", header.rsplit_once(" (").map_or(header, |(title, _)| title));
    let notes: String = after.split_inclusive('\n').filter(|line| line.starts_with("# | ")).collect();
    let check = xxhash_rust::xxh3::xxh3_64(format!("{title}\n{notes}").as_bytes()) as u16;
    let signed = format!("{before}{title} ({check:04x})\n{after}");
    for to in HOSTS.iter() {
        let _ = Converter::new(to).convert(&signed);
    }
});
