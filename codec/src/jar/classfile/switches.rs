//! Checks a method's bytecode before `cafebabe` parses it, since that trusts the size that a switch claims.

const TABLE_SWITCH: u8 = 0xaa;
const LOOKUP_SWITCH: u8 = 0xab;
const WIDE: u8 = 0xc4;
const INCREMENT: u8 = 0x84;

/// Whether every instruction fits in the code, and no jump leads far outside it.
pub fn are_sound(code: &[u8]) -> bool {
    let mut position = 0;
    while position < code.len() {
        match end_of_instruction(code, position) {
            Some(end) if end <= code.len() => position = end,
            _ => return false,
        }
    }
    true
}

fn end_of_instruction(code: &[u8], start: usize) -> Option<usize> {
    let int = |at: usize| Some(i64::from(i32::from_be_bytes(*code.get(at..)?.first_chunk()?)));
    let is_near = |at| int(at).is_some_and(|jump| jump.abs() <= u16::MAX.into());
    // A switch has a default jump, then `count` entries that each end in a jump.
    let default = (start + 4) & !3;
    let table = |first: usize, count: i64, width: usize| {
        let count = usize::from(u16::try_from(count).ok()?);
        let mut jumps = (1..=count).map(|entry| first + entry * width - 4).chain([default]);
        jumps.all(is_near).then_some(first + count * width)
    };
    let operands = match code[start] {
        TABLE_SWITCH => return table(default + 12, int(default + 8)? - int(default + 4)? + 1, 4),
        LOOKUP_SWITCH => return table(default + 8, int(default + 4)?, 8),
        WIDE if code.get(start + 1) == Some(&INCREMENT) => 5,
        WIDE | 0xc5 => 3,
        0xc8 | 0xc9 => is_near(start + 1).then_some(4)?,
        0xb9 | 0xba => 4,
        0x11 | 0x13 | 0x14 | INCREMENT | 0x99..=0xa8 | 0xb2..=0xb8 | 0xbb | 0xbd => 2,
        0xc0 | 0xc1 | 0xc6 | 0xc7 => 2,
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 1,
        _ => 0,
    };
    Some(start + 1 + operands)
}
