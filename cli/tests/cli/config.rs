//! What `--config` warns of, and how a version or a jar settles it.

use std::io::Write;
use std::path::Path;

use crate::run::*;
use crate::support::*;

/// The site's server, with more properties.
fn properties(site: &Site, more: &str) -> String {
    format!("spring.data.redis.url={}{more}\n", site.url())
}

fn option(folder: &Path, text: &str) -> String {
    let path = folder.join("application.properties");
    std::fs::write(&path, text).unwrap();
    format!("--config {}", path.display())
}

/// Whether database 0 has a value in the queue `name`.
async fn has_pending(site: &Site, name: &str) -> bool {
    cli(site, &format!("list {name}")).await.ok().contains("order-17")
}

#[tokio::test]
async fn a_key_prefix_is_warned_of_once_unless_a_prefix_is_given() {
    let (site, folder) = (Site::passive().await, tempfile::tempdir().unwrap());
    let config = option(folder.path(), &properties(&site, "\nredisson.keyPrefix=shop"));

    let warned = cli(&site, &format!("{config} offer q order-17 --delay 1h")).await;
    assert_eq!((warned.code, warned.err.matches("--prefix shop:").count()), (0, 1), "{warned:?}");
    let quiet = cli(&site, &format!("{config} --prefix shop: offer q order-17 --delay 1h")).await;
    assert!(quiet.code == 0 && !quiet.err.contains("--prefix"), "{quiet:?}");
    assert!(has_pending(&site, "shop:q").await);
}

#[tokio::test]
async fn a_boot_version_or_a_jar_settles_the_database_in_a_url() {
    let (site, folder) = (Site::passive().await, tempfile::tempdir().unwrap());
    let text = properties(&site, "/2");
    let config = option(folder.path(), &text);

    let elsewhere = tempfile::tempdir().unwrap();
    let path = elsewhere.path().join("shop.jar");
    let mut jar = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    for (name, content) in [
        ("META-INF/MANIFEST.MF", "Spring-Boot-Version: 3.4.7\r\n"),
        ("BOOT-INF/classes/application.properties", &text),
    ] {
        jar.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        jar.write_all(content.as_bytes()).unwrap();
    }
    jar.finish().unwrap();

    for (queue, options, warns, uses_database_0) in [
        ("unknown", config.clone(), true, false),
        ("old", format!("{config} --boot-version 3.4"), false, true),
        ("new", format!("{config} --boot-version 3.5"), false, false),
        ("jar", format!("--config {}", path.display()), false, true),
    ] {
        let outcome = cli(&site, &format!("{options} offer {queue} order-17 --delay 1h")).await;
        assert_eq!(
            (outcome.code, outcome.err.contains("--boot-version")),
            (0, warns),
            "{outcome:?}"
        );
        assert_eq!(has_pending(&site, queue).await, uses_database_0, "{queue}");
    }
    cli(&site, "--boot-version 3.4 stats").await.fails(1, "need --config");
}
