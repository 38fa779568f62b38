//! What `--config` refuses, and the options that settle it.

use test_support::*;

use crate::run::*;
use crate::schema::jar;

/// The site's server, with more properties.
fn properties(site: &Site, more: &str) -> String {
    format!("spring.data.redis.url={}{more}\n", site.url())
}

fn option(folder: &Folder, text: &str) -> String {
    format!("--config {}", folder.save("application.properties", text))
}

/// Whether database 0 has a value in the queue `name`.
async fn has_pending(site: &Site, name: &str) -> bool {
    cli(site, &format!("list {name}")).await.ok().contains("order-17")
}

#[tokio::test]
async fn a_key_prefix_is_refused_unless_a_prefix_is_given() {
    let (site, folder) = (Site::passive().await, Folder::new());
    let config = option(&folder, &properties(&site, "\nredisson.keyPrefix=shop"));

    let offer = cli(&site, &format!("{config} offer q order-17 --delay 1h")).await;
    offer.fails(1, "--prefix shop:");
    assert_eq!(site.lasting_keys(), [""; 0]);
    let quiet = cli(&site, &format!("{config} --prefix shop: offer q order-17 --delay 1h")).await;
    assert!(quiet.code == 0 && !quiet.err.contains("--prefix"), "{quiet:?}");
    assert!(has_pending(&site, "shop:q").await);
}

#[tokio::test]
async fn a_boot_version_or_a_jar_settles_the_database_in_a_url() {
    let (site, folder) = (Site::passive().await, Folder::new());
    let text = properties(&site, "/2");
    let config = option(&folder, &text);

    let elsewhere = Folder::new();
    let entries = [
        ("META-INF/MANIFEST.MF", "Spring-Boot-Version: 3.4.7\r\n"),
        ("BOOT-INF/classes/application.properties", &text),
    ];
    let path = elsewhere.save("shop.jar", jar(&entries));

    cli(&site, &format!("{config} offer q order-17 --delay 1h")).await.fails(1, "--boot-version");
    for (queue, options, uses_database_0) in [
        ("old", format!("{config} --boot-version 3.4"), true),
        ("new", format!("{config} --boot-version 3.5"), false),
        ("jar", format!("--config {path}"), true),
    ] {
        cli(&site, &format!("{options} offer {queue} order-17 --delay 1h")).await.ok();
        assert_eq!(has_pending(&site, queue).await, uses_database_0, "{queue}");
    }
    cli(&site, "--boot-version 3.4 stats").await.fails(1, "need --config");
}

#[tokio::test]
async fn a_dot_env_file_is_read_where_the_service_runs() {
    let (site, service) = (Site::passive().await, Site::passive().await);
    let folder = Folder::new();
    let text = format!(
        "spring.config.import=optional:file:.env[.properties]\n\
         spring.data.redis.url=${{RQ_URL:{}}}",
        site.url()
    );
    let file = folder.save("resources/application.properties", text);
    let offer = format!("--config {file} offer q order-17 --delay 1h");
    folder.save(".env", format!("RQ_URL={}", service.url()));

    cli(&site, &offer).await.fails(1, "--service-dir");
    cli(&site, &format!("{offer} --service-dir {}", folder.root().display())).await.ok();
    run(command(&site, &offer).current_dir(folder.root())).await.ok();
    assert_eq!((site.lasting_keys().len(), service.query::<usize>("ZCARD", PENDING)), (0, 2));
}

#[tokio::test]
async fn the_environment_is_read_as_spring_reads_it() {
    let (site, service) = (Site::passive().await, Site::passive().await);
    let folder = Folder::new();
    let config = option(&folder, &properties(&site, ""));
    let offer = async |name, value: &str| {
        run(command(&site, &format!("{config} offer q order-17 --delay 1h")).env(name, value)).await
    };
    offer("SPRING_CONFIG_IMPORT", "file:more.yml").await.fails(1, "SPRING_CONFIG_IMPORT");
    offer("spring_data_redis_url", &service.url()).await.ok();
    assert!(site.lasting_keys().is_empty() && has_pending(&service, "q").await);
}

#[tokio::test]
async fn redissons_file_in_the_current_directory_is_not_taken_for_the_services() {
    let site = Site::passive().await;
    let [service, here] = [1, 0].map(|database| {
        let folder = Folder::new();
        let text =
            format!("singleServerConfig: {{address: '{}', database: {database}}}", site.url());
        folder.save("redisson.yml", text);
        folder
    });
    let config = option(&service, "spring.redis.redisson.file=file:redisson.yml");
    let offer = async |folder| {
        run(command(&site, &format!("{config} offer q order-17 --delay 1h")).current_dir(folder))
            .await
    };
    offer(here.root()).await.fails(1, "--service-dir");
    offer(service.root()).await.ok();
    assert!(!has_pending(&site, "q").await);
}
