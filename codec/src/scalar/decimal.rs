//! `BigDecimal` and `BigInteger`, which is one with a scale of zero.

use std::cmp::Reverse;
use std::fmt;

use num_bigint::{BigInt, Sign};

use crate::error::{Result, bail, error};
use crate::limits::DIGITS;

/// `unscaled` divided by ten to the power of `scale`.
pub struct Decimal {
    unscaled: BigInt,
    pub scale: i32,
}

/// Orders decimals by value, whatever their scale. A size is an exponent and then the digits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Negative(Reverse<(i64, String)>),
    Zero,
    Positive((i64, String)),
}

impl Decimal {
    /// Takes what Java's `new BigDecimal(text)` takes, and keeps the scale as it does.
    pub fn parse(text: &str) -> Result<Self> {
        let malformed = || error!("the text is not a decimal number");
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if whole.len() + fraction.len() > DIGITS {
            bail!("a number has more than the limit of {DIGITS} digits");
        }
        let digits: Vec<u8> =
            whole.bytes().chain(fraction.bytes()).map(|byte| byte.wrapping_sub(b'0')).collect();
        let sign = if mantissa.starts_with('-') { Sign::Minus } else { Sign::Plus };
        let unscaled = BigInt::from_radix_be(sign, &digits, 10).filter(|_| !digits.is_empty());
        let scale = exponent.parse().ok().and_then(|e| (fraction.len() as i64).checked_sub(e));
        let scale = scale.and_then(|scale| i32::try_from(scale).ok());
        Ok(Self { unscaled: unscaled.ok_or_else(malformed)?, scale: scale.ok_or_else(malformed)? })
    }

    pub fn from_twos_complement(bytes: &[u8], scale: i32) -> Result<Self> {
        check_size(bytes)?;
        if bytes.is_empty() {
            bail!("a BigInteger has no bytes");
        }
        Ok(Self { unscaled: BigInt::from_signed_bytes_be(bytes), scale })
    }

    pub fn from_magnitude(negative: bool, bytes: &[u8]) -> Result<Self> {
        check_size(bytes)?;
        let sign = if negative { Sign::Minus } else { Sign::Plus };
        Ok(Self { unscaled: BigInt::from_bytes_be(sign, bytes), scale: 0 })
    }

    pub fn twos_complement(&self) -> Vec<u8> {
        self.unscaled.to_signed_bytes_be()
    }

    pub fn signum(&self) -> i32 {
        match self.unscaled.sign() {
            Sign::Minus => -1,
            Sign::NoSign => 0,
            Sign::Plus => 1,
        }
    }

    /// The unscaled value without its sign, in big-endian bytes. Zero has none.
    pub fn magnitude(&self) -> Vec<u8> {
        if self.signum() == 0 { Vec::new() } else { self.unscaled.magnitude().to_bytes_be() }
    }

    pub fn unscaled_i64(&self) -> Option<i64> {
        i64::try_from(&self.unscaled).ok()
    }

    pub fn rank(&self) -> Rank {
        let digits = self.unscaled.magnitude().to_string();
        let exponent = digits.len() as i64 - i64::from(self.scale);
        let size = (exponent, digits.trim_end_matches('0').to_owned());
        match self.unscaled.sign() {
            Sign::Minus => Rank::Negative(Reverse(size)),
            Sign::NoSign => Rank::Zero,
            Sign::Plus => Rank::Positive(size),
        }
    }

    /// Java's `toPlainString`.
    pub fn plain(&self) -> Result<String> {
        let places = self.scale.unsigned_abs() as usize;
        if places >= DIGITS {
            bail!("a number has too many digits to be written without an exponent");
        }
        let sign = self.sign();
        let digits = self.unscaled.magnitude().to_string();
        Ok(if self.scale > 0 {
            let digits = format!("{digits:0>width$}", width = places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            format!("{sign}{whole}.{fraction}")
        } else if digits == "0" {
            digits
        } else {
            format!("{sign}{digits}{}", "0".repeat(places))
        })
    }

    fn sign(&self) -> &'static str {
        if self.unscaled.sign() == Sign::Minus { "-" } else { "" }
    }
}

fn check_size(bytes: &[u8]) -> Result<()> {
    // A byte holds a little over 2.408 digits.
    if bytes.len().saturating_sub(1) as u64 * 2408 > DIGITS as u64 * 1000 {
        bail!("a number has more than the limit of {DIGITS} digits");
    }
    Ok(())
}

/// The double that JSON text stands for, unless that would change a digit of it.
pub fn as_double(text: &str) -> Option<f64> {
    let value: f64 = text.parse().ok().filter(|_| text.contains(['.', 'e', 'E']))?;
    let count = significant(text).count();
    let keeps = |printed: String| significant(&printed).eq(significant(text));
    let exact = match count {
        0 => true,
        1..=15 if value.is_normal() => true,
        // Java before 19 can print more digits than it needs.
        1..=18 => keeps(format!("{value:e}")) || keeps(format!("{value:.0$e}", count - 1)),
        _ => false,
    };
    exact.then_some(value)
}

/// One text for all spellings of a number: its significant digits, and the exponent of the last.
pub fn normalised(number: &str) -> String {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let Ok(exponent) = exponent.parse::<i32>() else { return number.to_owned() };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole.trim_start_matches(['-', '+']), fraction].concat();
    let significant = digits.trim_end_matches('0');
    let exponent =
        i64::from(exponent) + (digits.len() - significant.len()) as i64 - fraction.len() as i64;
    let sign = if whole.starts_with('-') { "-" } else { "" };
    match significant.trim_start_matches('0') {
        "" => "0".to_owned(),
        significant => format!("{sign}{significant}e{exponent}"),
    }
}

/// Java's name for a floating-point value that is not finite.
pub fn not_finite(value: f64) -> &'static str {
    if value.is_nan() {
        "NaN"
    } else if value > 0.0 {
        "Infinity"
    } else {
        "-Infinity"
    }
}

fn significant(number: &str) -> impl Iterator<Item = u8> {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit)
}

/// Java's `toString`, which keeps the scale.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = self.sign();
        let digits = self.unscaled.magnitude().to_string();
        let exponent = digits.len() as i64 - 1 - i64::from(self.scale);
        if self.scale == 0 {
            write!(f, "{sign}{digits}")
        } else if self.scale < 0 || exponent < -6 {
            let (first, rest) = digits.split_at(1);
            let point = if rest.is_empty() { "" } else { "." };
            write!(f, "{sign}{first}{point}{rest}E{exponent:+}")
        } else if exponent < 0 {
            write!(f, "{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize))
        } else {
            let (whole, fraction) = digits.split_at(exponent as usize + 1);
            write!(f, "{sign}{whole}.{fraction}")
        }
    }
}
