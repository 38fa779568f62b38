//! Which of Spring's documents and files count.

use super::{Folder, assert_loads, assert_refused, url};

const DOCUMENTS: &str = "\
spring.profiles.active: dev
spring.redis: {host: base, database: 1}
---
spring.config.activate.on-profile: dev
spring.redis.host: dev
---
spring.profiles: [stage, prod]
spring.redis.host: prod
---
spring.config.activate.on-profile: prod & !(eu | us)
spring.redis.port: 1
---
spring.config.activate.on-cloud-platform: heroku
spring.redis.port: 2
";

#[test]
fn the_caller_chooses_before_the_variable_and_that_before_the_file() {
    let folder = Folder::new();
    let file = folder.yaml(DOCUMENTS);
    assert_loads(&file.clone().profile(""), url("redis://dev/1"));
    let file = file.variable("SPRING_PROFILES_ACTIVE", "prod");
    assert_loads(&file, url("redis://prod:1/1"));
    assert_loads(&file.clone().profile("default"), url("redis://base/1"));
    assert_loads(&file.clone().profile("prod, eu"), url("redis://prod/1"));
    assert_loads(&file.profile("prod").profile("us"), url("redis://prod/1"));
}

#[test]
fn properties_have_documents_too() {
    let folder = Folder::new();
    let text = "spring.redis.host=base\n#---\nspring.config.activate.on-profile=prod\n\
                spring.redis.host=prod";
    let file = folder.write("application.properties", text);
    assert_loads(&file, url("redis://base"));
    assert_loads(&file.profile("prod"), url("redis://prod"));
}

#[test]
fn a_later_profiles_file_overrides_and_replaces_whole_lists() {
    let folder = Folder::new();
    let file = folder.yaml("spring.redis: {username: app, cluster.nodes: ['a:1', 'b:2']}");
    folder.save("application-one.yml", "spring.redis:\n  username:\n  cluster.nodes: ['c:3']");
    folder.save("application-two.properties", "spring.redis.cluster.nodes=d:4");
    assert_loads(&file.clone().profile("one,two"), url("redis://d:4"));
    assert_loads(&file.profile("two,one"), url("redis://c:3"));
}

#[test]
fn includes_groups_and_the_default_profile_bring_their_files() {
    let folder = Folder::new();
    folder.save("application-cache.yml", "spring.redis.host: h");
    folder.save("application-old.yml", "spring.profiles.include: cache");
    for text in [
        "spring.profiles.include: cache",
        "spring.profiles.include: cache\n---\nspring.profiles.include: other",
        "spring.profiles.default: cache",
        "spring.profiles.active: old",
        "spring.profiles: {active: a, group: {a: [b], b: 'a,cache'}}",
    ] {
        assert_loads(&folder.yaml(text), url("redis://h"));
    }
}

#[test]
fn an_import_overrides_the_file_that_names_it() {
    let folder = Folder::new();
    folder.save("more/prod.yml", "spring.config.import: ../application.yml\nspring.redis.port: 2");
    let file = folder.yaml(
        "spring.redis: {host: h, port: 1}\nspring.config.import:\n\
         - optional:classpath:none.env[.properties]\n- classpath:more/${spring.profiles.active}.yml",
    );
    assert_loads(&file.profile("prod"), url("redis://h:2"));
}

#[test]
fn an_imports_profile_file_overrides_all_other_files() {
    let folder = Folder::new();
    for name in ["x", "x-prod", "y", "application-prod"] {
        folder.save(&format!("{name}.yml"), format!("spring.redis.host: {name}"));
    }
    let file = folder.yaml("spring.config.import: x.yml,y.yml");
    assert_loads(&file, url("redis://y"));
    assert_loads(&file.profile("prod"), url("redis://x-prod"));
}

#[test]
fn a_mistyped_profile_is_refused() {
    assert_refused(&Folder::new().yaml(DOCUMENTS).profile("prdo"), &["profile prdo"]);
    let mixed = DOCUMENTS.replace("!(eu | us)", "eu | us");
    assert_refused(&Folder::new().yaml(mixed), &["line 10", "profile expression"]);
}

#[test]
fn a_profile_that_maven_fills_in_must_be_chosen() {
    for (typed, cure) in [("@env@", "target/classes"), ("'@env@'", "--profile")] {
        let folder = Folder::new();
        let file = folder.yaml(DOCUMENTS.replace("active: dev", &format!("active: {typed}")));
        assert_refused(&file, &["spring.profiles.active", cure]);
        assert_loads(&file.profile("dev"), url("redis://dev/1"));
    }
}
