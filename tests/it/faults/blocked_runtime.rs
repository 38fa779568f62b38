//! A consumer or a lock's holder blocks the only thread of its runtime.

use std::sync::mpsc;

use test_support::*;

const LEASE: std::time::Duration = std::time::Duration::from_millis(1500);

fn on_one_thread(
    builder: ClientBuilder,
    main: impl AsyncFnOnce(Client, Queue) + Send + 'static,
) -> std::thread::JoinHandle<()> {
    std::thread::spawn(move || {
        let runtime = single_threaded_runtime();
        runtime.block_on(async {
            let (client, queue) = open(builder).await;
            main(client.clone(), queue).await;
            client.close().await;
        });
    })
}

#[tokio::test]
async fn its_value_goes_to_nobody_else() {
    let site = Site::with_ready([s("a")]).await;
    let (unblock, blocked) = mpsc::channel::<()>();
    let instance = on_one_thread(site.builder(), async move |client, queue| {
        let blocked = std::sync::Mutex::new(blocked);
        let handler = move |_| {
            blocked.lock().unwrap().recv().unwrap();
            async { Ok(()) }
        };
        let is_done = async || {
            client.inspector().stats("q").await.is_ok_and(|it| it.ready + it.in_flight == 0)
        };
        queue.worker().lease(LEASE).run_until(until(is_done), handler).await.unwrap();
    });
    until(async || site.stats().await.in_flight == 1).await;

    assert!(site.queue.receiver().receive_many(1, 3 * LEASE).await.unwrap().is_empty());
    unblock.send(()).unwrap();
    instance.join().unwrap();
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn its_lock_goes_to_nobody_else() {
    let site = Site::passive().await;
    let (unblock, blocked) = mpsc::channel::<()>();
    let instance = on_one_thread(site.builder(), async move |client, _| {
        let guard = client.lock("q").unwrap().lease(LEASE).lock().await.unwrap();
        blocked.recv().unwrap();
        assert!(guard.is_held());
        guard.unlock().await.unwrap();
    });
    until(async || site.get("EXISTS q")).await;

    assert!(site.client.lock("q").unwrap().try_lock_for(3 * LEASE).await.unwrap().is_none());
    unblock.send(()).unwrap();
    instance.join().unwrap();
}

#[tokio::test]
async fn a_value_that_it_has_taken_leaves_redis() {
    let site = Site::with_ready([s("a")]).await;
    let (unblock, blocked) = mpsc::channel::<()>();
    let instance = on_one_thread(site.builder(), async move |_, queue| {
        queue.take().await.unwrap();
        blocked.recv().unwrap();
    });
    until(async || site.stats().await.ready == 0).await;
    until(async || site.stats().await.held == 0).await;
    unblock.send(()).unwrap();
    instance.join().unwrap();
}
