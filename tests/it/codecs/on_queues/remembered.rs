//! An empty queue remembers the format of its last values, so that a write still has to fit.

use redisson_queue::BlockingQueue;
use redisson_queue::codec::*;
use test_support::*;

use crate::codecs::producer::*;

fn key(queue: &str) -> String {
    format!("redisson_delay_queue_rs1:format:last:{{{queue}}}")
}

/// Takes all that is ready, in a client that then closes.
async fn consume<T: 'static>(site: &Site, queue: &str, codec: impl Codec<T>) {
    let client = site.builder().connect().await.unwrap();
    let ready = client.blocking_queue(queue, codec).unwrap();
    while ready.poll().await.unwrap().is_some() {}
    client.close().await;
}

async fn refusal<T: 'static>(ready: BlockingQueue<T>, value: T) -> String {
    ready.put(&value).await.unwrap_err().to_string()
}

/// What the queues of `stored/rs1-format.txt` held.
async fn assert_writes_fit(java: &Producer) {
    let error = refusal(java.open("ids", Kryo5::default()), 17_i64).await;
    assert!(error.contains("--codec marshalling") && error.contains(&key("ids")), "{error}");
    assert!(refusal(java.open("ids", Marshalling::default()), 17).await.contains("java.lang.Long"));
    java.open("ids", Marshalling::default()).put(&17_i64).await.unwrap();

    java.open("json", Jackson::default().schema(schema())).put(&timeout(2)).await.unwrap();
    assert!(java.reads("JsonJacksonCodec", "timeout-2", &java.get::<Vec<u8>>("LPOP json")));
    java.open("kryo", Kryo5::default().schema(schema())).put(&timeout(2)).await.unwrap();
    assert!(java.reads("Kryo5Codec:references", "timeout-2", &java.get::<Vec<u8>>("LPOP kryo")));
}

#[tokio::test]
async fn readers_remember_the_format_and_no_content() {
    let java = Producer::on(VERSIONS[2]).await;
    java.put("MarshallingCodec", "ids", &["long"]);
    java.put("JsonJacksonCodec", "json", &["timeout-97531"]);
    java.put("Kryo5Codec:references", "kryo", &["timeout-97531"]);
    consume::<i64>(&java, "ids", Marshalling::default()).await;
    consume::<Timeout>(&java, "json", Jackson::default()).await;
    consume::<Timeout>(&java, "kryo", Kryo5::default().schema(schema()).use_references(true)).await;

    for key in ["ids", "json", "kryo"].map(key) {
        let text: String = java.query("GET", &key);
        println!("SET {key} {}", hex::encode(&text));
        assert!(!text.contains("97531") && !text.contains("note"), "{text}");
        assert!(java.query::<u64>("TTL", &key) > 29 * 24 * 3600);
    }
    assert_writes_fit(&java).await;
}

/// `stored/rs1-format.txt` is what the test above printed. Never change it: add a file.
#[tokio::test]
async fn the_remembered_formats_of_format_rs1_open() {
    let java = Producer::on(VERSIONS[2]).await;
    for line in include_str!("../../stored/rs1-format.txt").lines() {
        let (command, text) = line.rsplit_once(' ').unwrap();
        java.run(command, hex::decode(text).unwrap());
    }
    assert_writes_fit(&java).await;
}

#[tokio::test]
async fn a_transfer_task_remembers_what_java_has_offered() {
    let java = Producer::on(LATEST).await;
    java.offer("JsonJacksonCodec", "q", &["timeout-1"]);
    java.run("ZADD", (PENDING, 0, &java.members("ZRANGE", PENDING)[0]));
    let client = Client::connect(java.url()).await.unwrap();
    let _transferring = client.blocking_queue("q", BytesCodec).unwrap().delayed();
    until(async || java.query("EXISTS", key("q"))).await;

    java.exec("DEL q");
    let error = refusal(java.open("q", Kryo5::default().schema(schema())), timeout(2)).await;
    assert!(error.contains("--codec jackson"), "{error}");
}

#[tokio::test]
async fn an_empty_queue_of_mixed_kinds_takes_each_and_one_stray_value_changes_nothing() {
    let java = Producer::on(LATEST).await;
    java.put("Kryo5Codec", "q", &["text-a", "long", "long", "long", "long"]);
    consume::<JavaValue>(&java, "q", Kryo5::default()).await;
    java.run("RPUSH q", "stray");
    consume(&java, "q", BytesCodec).await;
    java.open("q", Kryo5::default()).put(&s("b")).await.unwrap();
}

#[tokio::test]
async fn a_busy_reader_writes_the_key_only_a_few_times() {
    let site = Site::with_ready((0..2000).map(|n| format!("order-{n}"))).await;
    site.exec("CONFIG SET notify-keyspace-events K$");
    let mut connection = connect(&site.url());
    let mut events = connection.as_pubsub();
    events.subscribe(format!("__keyspace@0__:{}", key("q"))).unwrap();

    consume(&site, "q", StringCodec).await;
    site.run("APPEND", (key("q"), "\n"));
    let next_event = || events.get_message().unwrap().get_payload::<String>().ok();
    let writes = std::iter::from_fn(next_event).take_while(|event| event == "set").count();
    assert!((1..=2).contains(&writes), "{writes}");
}
