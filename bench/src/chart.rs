//! Draws the ratios as bars on a logarithmic scale.

use crate::number::figure;
use crate::peer::Side;
use crate::report::{Ratio, Row, with_ratios};

const LEFT: f64 = 620.0;
const DECADE: f64 = 110.0;
const ROW: usize = 22;
const TOP: usize = 56;

/// The low end of each ratio to a peer.
fn bars(rows: &[Row]) -> Vec<(String, f64)> {
    let bar = |(row, ratio): (&Row, Option<Ratio>)| match ratio? {
        ratio if ratio.against == Side::Redisson => Some((row.name.clone(), ratio.low)),
        ratio if ratio.against == Side::Ours => None,
        ratio => Some((format!("{} (against {})", row.name, ratio.against), ratio.low)),
    };
    with_ratios(rows).filter_map(bar).collect()
}

pub fn draw(rows: &[Row]) -> String {
    let ratios = bars(rows);
    let x = |ratio: f64| LEFT + DECADE * ratio.clamp(0.4, 10_000.0).log10();
    let bottom = TOP + ROW * ratios.len();
    let mut parts = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="1140" height="{}" font-family="sans-serif" font-size="13" fill="#222">"##,
            bottom + 12
        ),
        r##"<rect width="100%" height="100%" fill="#fff"/>"##.to_owned(),
        r#"<text x="12" y="22" font-size="15" font-weight="bold">Times better than Redisson 4.8.0 in the same run, in our worst turn</text>"#.to_owned(),
    ];
    for mark in [1.0, 10.0, 100.0, 1000.0, 10_000.0] {
        let (at, label) = (x(mark), figure(mark).replace(".0", ""));
        parts.push(format!(r##"<path d="M{at:.0} {}V{bottom}" stroke="#ccc"/>"##, TOP - 6));
        parts.push(format!(
            r#"<text x="{at:.0}" y="{}" text-anchor="middle">{label}x</text>"#,
            TOP - 12
        ));
    }
    for (row, (name, ratio)) in ratios.iter().enumerate() {
        let (y, end) = (TOP + ROW * row, x(*ratio));
        let colour = if *ratio < 1.0 { "#c0392b" } else { "#2471a3" };
        parts.push(format!(
            r#"<text x="{}" y="{}" text-anchor="end">{name}</text>"#,
            LEFT - 50.0,
            y + 13
        ));
        parts.push(format!(
            r#"<path d="M{LEFT} {}H{end:.0}" stroke="{colour}" stroke-width="16"/>"#,
            y + 8
        ));
        parts.push(format!(
            r#"<text x="{:.0}" y="{}">{}x</text>"#,
            end.max(LEFT) + 5.0,
            y + 13,
            figure(*ratio)
        ));
    }
    parts.join("\n") + "\n</svg>\n"
}
