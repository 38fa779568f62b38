//! What `--config` refuses, and the options that settle it.

use std::io::Write;
use std::path::Path;

use test_support::*;

use crate::run::*;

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
async fn a_key_prefix_is_refused_unless_a_prefix_is_given() {
    let (site, folder) = (Site::passive().await, tempfile::tempdir().unwrap());
    let config = option(folder.path(), &properties(&site, "\nredisson.keyPrefix=shop"));

    let offer = cli(&site, &format!("{config} offer q order-17 --delay 1h")).await;
    offer.fails(1, "--prefix shop:");
    assert_eq!(site.lasting_keys(), [""; 0]);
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

    cli(&site, &format!("{config} offer q order-17 --delay 1h")).await.fails(1, "--boot-version");
    for (queue, options, uses_database_0) in [
        ("old", format!("{config} --boot-version 3.4"), true),
        ("new", format!("{config} --boot-version 3.5"), false),
        ("jar", format!("--config {}", path.display()), true),
    ] {
        cli(&site, &format!("{options} offer {queue} order-17 --delay 1h")).await.ok();
        assert_eq!(has_pending(&site, queue).await, uses_database_0, "{queue}");
    }
    cli(&site, "--boot-version 3.4 stats").await.fails(1, "need --config");
}

#[tokio::test]
async fn a_dot_env_file_is_read_where_the_service_runs() {
    let (site, service) = (Site::passive().await, Site::passive().await);
    let folder = tempfile::tempdir().unwrap();
    let resources = folder.path().join("resources");
    std::fs::create_dir(&resources).unwrap();
    let text = format!(
        "spring.config.import=optional:file:.env[.properties]\n\
         spring.data.redis.url=${{RQ_URL:{}}}",
        site.url()
    );
    let offer = format!("{} offer q order-17 --delay 1h", option(&resources, &text));
    std::fs::write(folder.path().join(".env"), format!("RQ_URL={}", service.url())).unwrap();

    cli(&site, &offer).await.fails(1, "--service-dir");
    cli(&site, &format!("{offer} --service-dir {}", folder.path().display())).await.ok();
    finish(command(&site, &offer).current_dir(&folder).spawn().unwrap()).await.ok();
    assert_eq!((site.lasting_keys().len(), service.query::<usize>("ZCARD", PENDING)), (0, 2));
}

#[tokio::test]
async fn the_environment_is_read_as_spring_reads_it() {
    let (site, service) = (Site::passive().await, Site::passive().await);
    let folder = tempfile::tempdir().unwrap();
    let config = option(folder.path(), &properties(&site, ""));
    let offer = async |name, value: &str| {
        let mut offer = command(&site, &format!("{config} offer q order-17 --delay 1h"));
        finish(offer.env(name, value).spawn().unwrap()).await
    };
    offer("SPRING_CONFIG_IMPORT", "file:more.yml").await.fails(1, "SPRING_CONFIG_IMPORT");
    offer("spring_data_redis_url", &service.url()).await.ok();
    assert!(site.lasting_keys().is_empty() && has_pending(&service, "q").await);
}

#[tokio::test]
async fn redissons_file_in_the_current_directory_is_not_taken_for_the_services() {
    let site = Site::passive().await;
    let [service, here] = [1, 0].map(|database| {
        let folder = tempfile::tempdir().unwrap();
        let text =
            format!("singleServerConfig: {{address: '{}', database: {database}}}", site.url());
        std::fs::write(folder.path().join("redisson.yml"), text).unwrap();
        folder
    });
    let config = option(service.path(), "spring.redis.redisson.file=file:redisson.yml");
    let offer = async |folder| {
        let mut offer = command(&site, &format!("{config} offer q order-17 --delay 1h"));
        finish(offer.current_dir(folder).spawn().unwrap()).await
    };
    offer(&here).await.fails(1, "--service-dir");
    offer(&service).await.ok();
    assert!(!has_pending(&site, "q").await);
}
