//! Files as editors and people save them.

use super::{Folder, assert_loads, assert_refused, url};

const SAMPLES: [(&str, &str); 4] = [
    ("r.yml", "singleServerConfig:\n  address: redis://h:1\n  database: 3\n"),
    ("a.yml", "spring:\n  redis:\n    host: h\n    port: 1\n    database: 3\n"),
    (
        "a.yml",
        "spring.redis.redisson.config: |\n  singleServerConfig:\n    address: redis://h:1\n    \
         database: 3\n",
    ),
    ("a.properties", "spring.redis.host=h\nspring.redis.port=1\nspring.redis.database=3\n"),
];

#[test]
fn the_way_a_file_is_saved_makes_no_difference() {
    let folder = Folder::new();
    for (name, clean) in SAMPLES {
        let last = clean.lines().last().unwrap();
        for text in [
            format!("\u{feff}{clean}"),
            format!("\u{feff}# 缓存配置\r\n{}", clean.replace('\n', "\r\n")),
            format!("# C:\\users\\${{x}}\n{clean}# 数据库索引（默认为0）"),
            format!("\n\n{}", clean.replace('\n', "  \n\n")),
            format!("{}{last}", clean.replace('3', "9")),
            clean.replace(": 3", ": \"3\" # 索引").replace("=3", "=\"3\""),
            clean.repeat(2),
        ] {
            assert_loads(&folder.write(name, text), url("redis://h:1/3"));
        }
        let gbk_comment = [b"# \xc5\xe4\xd6\xc3\n", clean.as_bytes()].concat();
        assert_loads(&folder.write(name, gbk_comment), url("redis://h:1/3"));
    }
}

#[test]
fn a_repeated_section_replaces_in_redissons_files_and_adds_in_springs() {
    let folder = Folder::new();
    let redisson = format!("{}singleServerConfig:\n  address: redis://i:2", SAMPLES[0].1);
    assert_loads(&folder.yaml(redisson), url("redis://i:2"));
    let spring = format!("{}spring:\n  application.name: shop", SAMPLES[1].1);
    assert_loads(&folder.yaml(spring), url("redis://h:1/3"));
}

#[test]
fn a_line_with_no_break_spaces_is_refused_and_not_skipped() {
    let text = SAMPLES[0].1.replace("  database", "\u{a0}\u{a0}database");
    assert_refused(&Folder::new().yaml(text), &["line 3", "no-break space"]);
    let text = format!("spring.profiles:\n  active:\u{a0}dev\n{}", SAMPLES[1].1);
    assert_refused(&Folder::new().yaml(text), &["line 2", "no-break space"]);
}

#[test]
fn yaml_in_another_encoding_is_refused_and_not_misread() {
    let folder = Folder::new();
    assert_refused(&folder.yaml(b"spring.redis.password: SECRET\xc3\xdc"), &["password", "UTF-8"]);
    let half_a_character = [0xd800, u16::from(b'a')];
    let text = "\u{feff}spring.redis.password: SECRET".encode_utf16().chain(half_a_character);
    let bytes: Vec<_> = text.flat_map(u16::to_le_bytes).collect();
    assert_refused(&folder.yaml(bytes), &["password", "UTF-8"]);
}

#[test]
fn utf_16_with_its_mark_is_read() {
    let documents = "spring.redis.host=h\nspring.redis.port=1\nspring.redis.database=3\n#---\n\
                     spring.config.activate.on-profile=prod\nspring.redis.host=prod";
    for (name, clean) in SAMPLES.into_iter().chain([("a.properties", documents)]) {
        let text = format!("\u{feff}# 缓存 C:\\users\r\n{}", clean.replace('\n', "\r\n"));
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = text.encode_utf16().flat_map(order).collect();
            assert_loads(&Folder::new().write(name, bytes), url("redis://h:1/3"));
        }
    }
}
