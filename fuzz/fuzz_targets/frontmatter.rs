//! Fences, YAML, and each host's repair.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(text) = str::from_utf8(data) {
        agentconv_fuzz::hold_for(data.len() as u8, text);
    }
});
