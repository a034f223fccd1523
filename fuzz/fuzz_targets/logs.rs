//! Log records in any form, through to the diagnosis.
#![no_main]

libfuzzer_sys::fuzz_target!(|log: &[u8]| nodejoin_fuzz::why(log));
