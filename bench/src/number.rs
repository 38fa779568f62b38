//! Numbers for people.

/// Two significant digits below 100, and three from there on, with commas.
pub fn figure(value: f64) -> String {
    if value < 99.5 {
        let decimals = [9.95, 0.995, 0.0995].into_iter().filter(|limit| value < *limit).count();
        return format!("{value:.decimals$}");
    }
    let step = 10f64.powf(value.log10().floor() - 2.0).max(1.0);
    let digits = format!("{:.0}", (value / step).round() * step);
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}
