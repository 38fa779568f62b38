//! Turns lines of text into payloads and back.
