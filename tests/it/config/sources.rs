//! The sources of settings that Spring Boot's reference lists: each is read, or makes us refuse.
//! `starter.rs` asks real services about `CASES`.

use redisson_queue::config::ConfigFile;

use super::jars::service;
use super::{Folder, assert_loads, assert_refused, cure, url};

type Pairs = &'static [(&'static str, &'static str)];

/// A service whose own file has `host=${RQ_HOST:own}`. In all text, `REDIS.` and `redis_` stand for
/// the prefix of Spring's properties.
pub struct Case {
    /// More lines of its `application.properties`.
    pub own: &'static str,
    /// In its working directory.
    pub files: Pairs,
    pub variables: Pairs,
    /// Where Java goes.
    pub host: &'static str,
    /// A word of our error, unless we go there too.
    pub refusal: Option<&'static str>,
}

const READ: Case = Case { own: "", files: &[], variables: &[], host: "other", refusal: None };
const OTHER: &str = "REDIS.host=other";
const DOT_ENV: &str = "spring.config.import=optional:file:.env[.properties]";

pub const CASES: [Case; 17] = [
    Case { own: DOT_ENV, files: &[(".env", "# Redis\r\nRQ_HOST=other\r\n")], ..READ },
    // In a file, a variable's name does not stand for a property.
    Case { own: DOT_ENV, files: &[(".env", "redis_host=other")], host: "own", ..READ },
    Case {
        own: "spring.profiles.active=prod\nspring.config.import=file:more[.yml]",
        files: &[("more", "RQ_HOST: base"), ("more-prod", "RQ_HOST: other")],
        ..READ
    },
    Case {
        own: "spring.profiles.active=prod\nspring.config.import=file:more.yml",
        files: &[("more.yml", "RQ_HOST: other"), ("more-prod.properties", "RQ_HOST=unread")],
        ..READ
    },
    Case { variables: &[("redis_host", "other")], ..READ },
    Case {
        own: "#---\nspring.config.activate.on-cloud-platform=heroku\nREDIS.host=other\n\
              #---\nspring.main.cloud-platform=heroku",
        ..READ
    },
    Case { variables: &[("JAVA_TOOL_OPTIONS", "-Xss1m -Dshop.name=a")], host: "own", ..READ },
    Case {
        files: &[("more.properties", OTHER)],
        variables: &[("SPRING_CONFIG_IMPORT", "file:more.properties")],
        refusal: Some("SPRING_CONFIG_IMPORT"),
        ..READ
    },
    Case {
        own: "spring.config.import=optional:file:./more/*/",
        files: &[("more/redis/application.properties", OTHER)],
        refusal: Some("spring.config.import"),
        ..READ
    },
    Case {
        own: "spring.config.import=optional:file:none.yml;optional:file:more.properties",
        files: &[("more.properties", OTHER)],
        refusal: Some("spring.config.import"),
        ..READ
    },
    Case {
        own: "spring.config.import=optional:configtree:secrets/",
        files: &[("secrets/RQ_HOST", "other")],
        refusal: Some("spring.config.import"),
        ..READ
    },
    Case {
        variables: &[("SPRING_APPLICATION_JSON", r#"{"REDIS.host":"other","a":{"b":"SECRET"}}"#)],
        refusal: Some("SPRING_APPLICATION_JSON"),
        ..READ
    },
    Case {
        variables: &[("JAVA_TOOL_OPTIONS", "-Xss1m -Da=SECRET -DREDIS.host=other")],
        refusal: Some("JAVA_TOOL_OPTIONS"),
        ..READ
    },
    Case {
        files: &[("application-prod.properties", OTHER)],
        variables: &[("_JAVA_OPTIONS", "-Dspring.profiles.active=prod")],
        refusal: Some("_JAVA_OPTIONS"),
        ..READ
    },
    Case {
        files: &[("options", "-DRQ_HOST=other")],
        variables: &[("JDK_JAVA_OPTIONS", "@options")],
        refusal: Some("JDK_JAVA_OPTIONS"),
        ..READ
    },
    Case {
        files: &[(
            "application.xml",
            "<!DOCTYPE properties SYSTEM \"http://java.sun.com/dtd/properties.dtd\">\n\
             <properties><entry key=\"RQ_HOST\">other</entry></properties>",
        )],
        refusal: Some("application.xml"),
        ..READ
    },
    Case {
        own: "#---\nspring.config.activate.on-cloud-platform=heroku\nREDIS.host=other",
        variables: &[("DYNO", "web.1")],
        refusal: Some("SPRING_MAIN_CLOUDPLATFORM"),
        ..READ
    },
];

impl Case {
    /// Saves its files, and returns the text of its own file and its variables.
    pub fn set_up(&self, folder: &Folder, prefix: &str) -> (String, Vec<(String, String)>) {
        let fill = |text: &str| {
            let text = text.replace("REDIS.", &format!("{prefix}."));
            text.replace("redis_", &format!("{}_", prefix.replace('.', "_")))
        };
        for (name, text) in self.files {
            folder.save(name, fill(text));
        }
        let variables = self.variables.iter().map(|(name, value)| (fill(name), fill(value)));
        (fill(&format!("REDIS.host=${{RQ_HOST:own}}\n{}", self.own)), variables.collect())
    }

    #[track_caller]
    pub fn assert_read_or_refused(&self, jar: ConfigFile, variables: &[(String, String)]) {
        let jar = variables.iter().fold(jar, |jar, (name, value)| jar.variable(name, value));
        match self.refusal {
            Some(word) => assert_refused(&jar, &[word]),
            None => assert_loads(&jar, url(&format!("redis://{}", self.host))),
        }
    }
}

const OWN: &str = "spring.data.redis.host: ${RQ_HOST:own}";
const ELSEWHERE: &str = "spring.data.redis.host: other";

#[test]
fn each_of_springs_sources_is_read_or_refused() {
    for case in CASES {
        let folder = Folder::new();
        let (own, variables) = case.set_up(&folder, "spring.data.redis");
        let own = [("BOOT-INF/classes/application.properties", &*own)];
        let jar = folder.write("shop.jar", service("3.5.6", "3.52.0", "", &own));
        case.assert_read_or_refused(jar.service_dir(folder.path("")), &variables);
    }
}

#[test]
fn a_variable_that_is_not_read_is_settled_by_its_setting_or_by_ignoring_it() {
    let folder = Folder::new();
    let redisson = "singleServerConfig.address: redis://${RQ_HOST:-own}";
    for (text, name, value) in [
        (OWN, "SPRING_APPLICATION_JSON", r#"{"RQ_HOST": "other"}"#),
        (OWN, "JAVA_OPTS", r#"-Xmx1g "-DRQ_HOST=other""#),
        (redisson, "JAVA_OPTS", "-DRQ_HOST=other"),
    ] {
        let file = folder.yaml(text).variable(name, value);
        assert_refused(&file, &[name]);
        assert_loads(&file.clone().variable("RQ_HOST", "other"), url("redis://other"));
        assert_loads(&file.clone().ignore(cure(&file)), url("redis://own"));
    }
    let file = folder.yaml(OWN).variable("SPRING_CONFIG_IMPORT", "configserver:");
    assert_loads(&file.clone().ignore(cure(&file)), url("redis://own"));
}

#[test]
fn a_file_that_only_java_reads_is_refused_until_it_is_ignored() {
    for (inside, beside, text) in [
        ("BOOT-INF/classes/bootstrap.yml", "unread", "spring.cloud.nacos.server-addr: nacos"),
        ("unread", "config/bootstrap.properties", "spring.cloud.config.uri=http://config"),
        ("WEB-INF/web.xml", "unread", "<param-name>spring.profiles.active</param-name>"),
        ("META-INF/context.xml", "unread", r#"<Environment name="REDIS_HOST" value="SECRET"/>"#),
        ("unread", "shop.conf", "RUN_ARGS=--spring.profiles.active=prod"),
        ("unread", "application.xml", "<properties/>"),
    ] {
        let folder = Folder::new();
        folder.save(beside, text);
        let jar = folder.write("shop.jar", service("3.5.6", "3.52.0", OWN, &[(inside, text)]));
        let jar = jar.service_dir(folder.path(""));
        assert_refused(&jar, &[if inside == "unread" { beside } else { inside }]);
        assert_loads(&jar.clone().ignore(cure(&jar)), url("redis://own"));
    }

    let folder = Folder::new();
    let file = folder.yaml(OWN).variable("HOME", folder.path("home").to_str().unwrap());
    folder.save("home/.config/spring-boot/spring-boot-devtools.yml", "server.port: 81");
    assert_loads(&file, url("redis://own"));
    folder.save("home/.config/spring-boot/spring-boot-devtools.yml", ELSEWHERE);
    assert_refused(&file, &["spring-boot-devtools.yml"]);
}

#[test]
fn a_plain_file_is_refused_if_spring_would_read_others_that_lead_elsewhere() {
    for other in ["application.properties", "config/application.yml"] {
        let folder = Folder::new();
        let file = folder.yaml(OWN);
        folder.save(other, "server.port: 81");
        assert_loads(&file, url("redis://own"));
        folder.save(other, ELSEWHERE);
        assert_refused(&file, &[other, "jar"]);
        assert_loads(&file.clone().ignore(cure(&file)), url("redis://own"));
    }

    let folder = Folder::new();
    folder.save("etc/shop.yml", ELSEWHERE);
    for name in ["SPRING_CONFIG_LOCATION", "SPRING_CONFIG_ADDITIONAL_LOCATION"] {
        let naming = |path| folder.yaml(OWN).variable(name, folder.path(path).to_str().unwrap());
        assert_refused(&naming("etc/shop.yml"), &["shop.yml"]);
        assert_loads(&naming("application.yml"), url("redis://own"));
    }
}

#[test]
fn a_profiles_file_is_refused_if_its_base_file_matters() {
    let folder = Folder::new();
    let file = folder.write("application-prod.yml", OWN);
    folder.save("application.yml", ELSEWHERE);
    assert_loads(&file, url("redis://own"));
    folder.save("application.yml", "spring.data.redis.database: 7");
    assert_refused(&file, &["application.yml", "--profile"]);
}

#[test]
fn a_working_directory_that_matters_must_be_named() {
    let folder = Folder::new();
    let yaml = format!("{OWN}\nspring.config.import: optional:file:.env[.properties]");
    let files = [
        folder.write("src/main/resources/application.yml", &yaml),
        folder.write("target/shop.jar", service("3.5.6", "3.52.0", &yaml, &[])),
    ];
    for file in files {
        folder.save(".env", "PORT=80");
        assert_loads(&file, url("redis://own"));
        folder.save(".env", "RQ_HOST=other");
        assert_refused(&file, &["--service-dir", folder.root().to_str().unwrap()]);
        assert_loads(&file.clone().service_dir(folder.path("")), url("redis://other"));
        assert_loads(&file.clone().service_dir(folder.path("src")), url("redis://own"));
        assert_refused(&file.service_dir(folder.path("none")), &["none", "no folder"]);
    }
}

#[test]
fn a_placeholder_that_java_fills_in_by_itself_does_not_get_its_default() {
    let folder = Folder::new();
    let host = |name| folder.yaml(format!("spring.data.redis.host: ${{{name}:own}}"));
    assert_refused(&host("user.name"), &["user.name"]);
    assert_loads(&host("vcap.services.cache.host"), url("redis://own"));
    assert_refused(&host("vcap.services.cache.host").variable("VCAP_SERVICES", "{}"), &["vcap"]);
}

#[test]
fn the_rules_from_before_boot_2_4_are_not_mixed_with_later_ones() {
    let folder = Folder::new();
    folder.save("more.yml", "spring.redis.host: other");
    let file = folder.yaml("spring.redis.host: own\nspring.config.import: more.yml");
    assert_loads(&file.clone().boot_version("2.3"), url("redis://own"));
    let legacy = file.variable("SPRING_CONFIG_USELEGACYPROCESSING", "true");
    assert_refused(&legacy.clone().boot_version("2.7"), &["--boot-version 2.3"]);
    assert_loads(&legacy.boot_version("2.3"), url("redis://own"));
}

#[test]
fn a_plain_file_is_refused_if_a_likely_working_directory_has_files_that_lead_elsewhere() {
    for (named, other, text) in [
        ("src/main/resources/application.yml", "config/application.yml", ELSEWHERE),
        ("application.yml", "config/redis/application.yml", ELSEWHERE),
        ("resources/application.yml", "application.yml", "spring.config.import: 'configserver:'"),
    ] {
        let folder = Folder::new();
        let file = folder.write(named, OWN);
        folder.save(other, "server.port: 81");
        assert_loads(&file, url("redis://own"));
        folder.save(other, text);
        assert_refused(&file, &["--service-dir"]);
        assert_loads(&file.service_dir(Folder::new().path("")), url("redis://own"));
    }
}

#[test]
fn an_error_that_a_working_directory_would_cure_says_so() {
    for (text, name, content) in [
        (
            "spring.data.redis.host: ${RQ_HOST}\n\
             spring.config.import: optional:file:.env[.properties]",
            ".env",
            "RQ_HOST=other",
        ),
        ("spring.redis.redisson.file: file:r.yml", "r.yml", "singleServerConfig.address: other"),
    ] {
        let folder = Folder::new();
        folder.save(name, content);
        let file = folder.yaml(text);
        assert_refused(&file, &["application.yml, line 1", "--service-dir"]);
        assert_loads(&file.service_dir(folder.path("")), url("redis://other"));
    }
}

#[test]
fn a_profiles_file_is_refused_if_another_active_profile_leads_elsewhere() {
    let folder = Folder::new();
    let file = folder.write("application-redis.yml", OWN);
    folder.save("application-prod.yml", "spring.data.redis.database: 4");
    for chosen in ["active: 'redis,prod'", "active: prod, include: redis"] {
        folder.save("application.yml", format!("spring.profiles: {{{chosen}}}"));
        assert_refused(&file, &["application-prod.yml", "--profile"]);
    }
    folder.save("application.yml", "spring.profiles.active: prod");
    assert_loads(&file, url("redis://own"));
}

#[test]
fn a_profiles_file_is_not_refused_over_a_timeout() {
    let folder = Folder::new();
    folder.save("application.yml", "spring.data.redis: {timeout: 10s, connect-timeout: 1s}");
    assert_loads(&folder.write("application-prod.yml", OWN), url("redis://own"));
}

#[test]
fn a_profiles_file_may_be_given_with_its_profile() {
    let folder = Folder::new();
    folder.save("application.yml", ELSEWHERE);
    assert_loads(&folder.write("application-prod.yml", OWN).profile("prod"), url("redis://own"));
}

#[test]
fn quotes_in_javas_options_hide_nothing() {
    let folder = Folder::new();
    folder.save("application-prod.yml", ELSEWHERE);
    for options in [
        r#"-Dspring.application.json={"spring.data.redis.database":2}"#,
        r#"-Dspring.application.json='{"spring.data.redis.database": 2}'"#,
        r#"-Dspring.profiles.active="eu, prod""#,
    ] {
        let file = folder.yaml(OWN).variable("JAVA_OPTS", options);
        assert_refused(&file, &["JAVA_OPTS"]);
        assert_loads(&file.clone().ignore(cure(&file)), url("redis://own"));
    }
}

#[test]
fn a_profile_in_javas_options_is_settled_by_choosing_it() {
    let folder = Folder::new();
    folder.save("application-prod.yml", ELSEWHERE);
    let file = folder.yaml(OWN).variable("JAVA_OPTS", "-Dspring.profiles.active=prod");
    assert_refused(&file, &["JAVA_OPTS", "--profile"]);
    assert_loads(&file.profile("prod"), url("redis://other"));
}

#[test]
fn the_bootstrap_file_of_an_active_profile_is_refused() {
    for name in ["resources/bootstrap-prod.yml", "config/bootstrap-prod.yml"] {
        let folder = Folder::new();
        folder.save(name, "spring.cloud.nacos.config.server-addr: nacos");
        let file = folder.write("resources/application.yml", OWN);
        assert_loads(&file, url("redis://own"));
        let file = file.variable("SPRING_PROFILES_ACTIVE", "prod");
        assert_refused(&file, &[name]);
        assert_loads(&file.clone().ignore(cure(&file)), url("redis://own"));
    }
}
