//! Both tool lists, in a file that is otherwise sound.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let (choice, lists) = input;
    let (allow, deny) = lists.split_once('|').unwrap_or((lists, ""));
    let text =
        format!("---\nname: aa\ndescription: b\ntools: {allow}\ndisallowedTools: {deny}\n---\nWork with care.\n");
    agentconv_fuzz::hold_for(choice, &text);
});
