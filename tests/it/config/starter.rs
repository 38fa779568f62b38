//! Real Spring Boot jars with Redisson's starter agree with us. `scripts/check-spring` runs these.
//!
//! Java writes down the config that the starter has built, and never connects.

use std::process::Command;
use std::time::Duration;

use redisson_queue::codec::{AnyCodec, Codec, JavaValue, WireFormat};
use redisson_queue::config::ConfigFile;
use redisson_queue::testing::RedisServer;
use test_support::{checkout, java, output_of};

use super::versions::{CASES, SEPARATORS, properties, separated};
use super::{Folder, jars, sources};

struct Service {
    boot: &'static str,
    redisson: &'static str,
    jar: Vec<u8>,
}

impl Service {
    fn build(boot: &'static str, redisson: &'static str) -> Self {
        let script = checkout::path("compat/spring/jar");
        let path = output_of(Command::new(script).args([boot, redisson]));
        Self { boot, redisson, jar: std::fs::read(path.trim()).unwrap() }
    }

    fn prefix(&self) -> &'static str {
        if self.boot.starts_with("2.") { "spring.redis" } else { "spring.data.redis" }
    }

    fn has_documents_and_imports(&self) -> bool {
        !self.boot.starts_with("2.3")
    }

    /// Starts the jar in `folder`, with more entries, once on each of `files` or else once on its own.
    fn run(&self, folder: &Folder, entries: &jars::Entries, files: &[String]) -> ConfigFile {
        let jar = folder.write("shop.jar", jars::zip(self.jar.clone(), entries));
        output_of(start(folder, "shop.jar").args(files));
        jar.service_dir(folder.path(""))
    }

    /// Has Java read each text, and returns the files as we read them, with their names.
    fn read(&self, folder: &Folder, texts: &[String]) -> Vec<(ConfigFile, String)> {
        let names: Vec<_> = (0..texts.len()).map(|n| format!("case{n}.properties")).collect();
        let write = |(name, text): (&String, &String)| {
            let file = folder.write(name, text);
            (file.boot_version(self.boot).redisson_version(self.redisson), name.clone())
        };
        let files = names.iter().zip(texts).map(write).collect();
        drop(self.run(folder, &Vec::new(), &names));
        files
    }

    fn properties(&self) -> Vec<String> {
        let mut texts: Vec<_> = CASES.map(|(lines, _)| properties(self.prefix(), lines)).into();
        texts.push(
            properties("spring.redis", "host=old port=1")
                + &properties("spring.data.redis", "host=new port=2"),
        );
        if self.has_documents_and_imports() {
            texts.extend(SEPARATORS.map(|(separator, _)| separated(self.prefix(), separator)));
        } else {
            texts.retain(|text| !text.contains("username"));
        }
        let mut codecs = vec![
            "codec.JsonJacksonCodec> {}",
            "codec.SerializationCodec> {}",
            "codec.LZ4Codec> {}",
            "client.codec.StringCodec> {}",
        ];
        if self.redisson.starts_with("4.") {
            codecs[0] = "codec.JsonJackson3Codec> {}";
            codecs.push("codec.Kryo5Codec> {useReferences: true}");
        }
        let server = r#"spring.redis.redisson.config=singleServerConfig: {address: "redis://h:1"}"#;
        texts
            .extend(codecs.iter().map(|codec| format!(r"{server}\ncodec: !<org.redisson.{codec}")));
        texts
    }
}

fn start(folder: &Folder, jar: &str) -> Command {
    let mut java = java::jvm();
    java.args(["-jar", jar]).current_dir(folder.path(""));
    java
}

fn javas(folder: &Folder, name: &str) -> ConfigFile {
    ConfigFile::new(folder.path(&format!("{name}.config")))
}

#[track_caller]
fn assert_agrees(folder: &Folder, ours: &ConfigFile, name: &str) {
    let text = std::fs::read_to_string(folder.path(name)).unwrap_or_default();
    // Redisson's default timeouts are not ours.
    let place = |file: &ConfigFile| {
        let second = Duration::from_secs(1);
        format!("{:?}", file.load().unwrap().connect_timeout(second).response_timeout(second))
    };
    assert_eq!(place(ours), place(&javas(folder, name)), "{text}");

    let named = ours.read().unwrap().codec().unwrap().map(|codec| codec.to_codec());
    let codec = named.unwrap_or_else(|| AnyCodec::new(WireFormat::Kryo5.into()));
    let payload = std::fs::read(folder.path(&format!("{name}.payload"))).unwrap();
    assert_eq!(codec.decode(&payload).unwrap(), JavaValue::String("order-17".into()), "{text}");
}

/// A builder hides its password, so a server of our own judges it.
async fn passwords_agree(service: &Service) {
    let server = RedisServer::start_with("requirepass r+A").unwrap();
    let at = format!("127.0.0.1:{}", server.port());
    let texts = [("", "r+A"), (":r+%41@", "wrong"), (":wrong@", "r+A")].map(|(login, password)| {
        let own = format!("host=127.0.0.1 port={} password={password}", server.port());
        properties(service.prefix(), &format!("{own} url=redis://{login}{at}"))
    });
    let folder = Folder::new();
    for (ours, name) in service.read(&folder, &texts) {
        assert_agrees(&folder, &ours, &name);
        let gets_in = async |file: &ConfigFile| file.load().unwrap().connect().await.is_ok();
        assert_eq!(gets_in(&ours).await, gets_in(&javas(&folder, &name)).await, "{name}");
    }
}

async fn agrees_with(boot: &'static str, redisson: &'static str) {
    let service = Service::build(boot, redisson);
    let folder = Folder::new();
    for (ours, name) in service.read(&folder, &service.properties()) {
        assert_agrees(&folder, &ours, &name);
    }
    passwords_agree(&service).await;

    let doubtful = properties(service.prefix(), "host=h port=1 url=redis://u:2/2");
    let redisson = "singleServerConfig: {address: 'redis://HOST:1'}";
    let entry = |name: &str, text: &str| (name.to_owned(), text.as_bytes().to_vec());
    let own = |text| entry("BOOT-INF/classes/application.properties", text);
    let rivals = Folder::new();
    for (entries, folder) in [
        (jars::rivals(&rivals, service.prefix(), service.has_documents_and_imports()), rivals),
        (vec![own(&doubtful)], Folder::new()),
        (
            vec![
                own("spring.redis.redisson.file=classpath:redisson.yml"),
                entry("BOOT-INF/classes/redisson.yml", &redisson.replace("HOST", "classes")),
                entry("redisson.yml", &redisson.replace("HOST", "root")),
            ],
            Folder::new(),
        ),
    ] {
        assert_agrees(&folder, &service.run(&folder, &entries, &[]), "service");
    }
}

/// Java goes where each case says. So each refusal keeps us from the wrong server.
fn sources_agree(boot: &'static str, redisson: &'static str) {
    let service = Service::build(boot, redisson);
    for case in sources::CASES {
        let folder = Folder::new();
        let (own, variables) = case.set_up(&folder, service.prefix());
        let entries = vec![("BOOT-INF/classes/application.properties".to_owned(), own.into())];
        let jar = folder.write("lib/shop.jar", jars::zip(service.jar.clone(), &entries));
        output_of(start(&folder, "lib/shop.jar").envs(variables.clone()));

        let config = std::fs::read_to_string(folder.path("service.config")).unwrap();
        let address = format!("redis://{}:6379", case.host);
        assert!(config.contains(&address), "{} {variables:?}: {config}", case.own);
        case.assert_read_or_refused(jar.service_dir(folder.path("")), &variables);
    }
}

#[test]
#[ignore = "builds and starts Spring Boot: run scripts/check-spring"]
fn sources_are_read_or_refused_on_boot_2_7() {
    sources_agree("2.7.18", "3.52.0");
}

#[test]
#[ignore = "builds and starts Spring Boot: run scripts/check-spring"]
fn sources_are_read_or_refused_on_boot_3_5() {
    sources_agree("3.5.6", "3.52.0");
}

#[test]
#[ignore = "builds and starts Spring Boot: run scripts/check-spring"]
fn sources_are_read_or_refused_on_boot_4_0() {
    sources_agree("4.0.0", "4.8.0");
}

macro_rules! on_real_jars {
    ($($name:ident: $boot:literal, $redisson:literal;)*) => {$(
        #[tokio::test]
        #[ignore = "builds and starts Spring Boot: run scripts/check-spring"]
        async fn $name() {
            agrees_with($boot, $redisson).await;
        }
    )*};
}

on_real_jars! {
    we_go_where_boot_2_3_goes: "2.3.12.RELEASE", "3.16.8";
    we_go_where_boot_2_7_goes_with_an_old_starter: "2.7.18", "3.17.7";
    we_go_where_boot_2_7_goes: "2.7.18", "3.52.0";
    we_go_where_boot_3_0_goes: "3.0.13", "3.23.4";
    we_go_where_boot_3_1_goes_with_an_old_starter: "3.1.12", "3.23.3";
    we_go_where_boot_3_1_goes: "3.1.12", "3.24.3";
    we_go_where_boot_3_4_goes: "3.4.7", "3.52.0";
    we_go_where_boot_3_5_goes: "3.5.6", "3.52.0";
    we_go_where_boot_4_0_goes: "4.0.0", "4.8.0";
}
