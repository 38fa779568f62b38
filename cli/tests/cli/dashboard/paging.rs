//! Pages keep their place while the queue is in use.

use redisson_queue::inspect::{Cursor, Selector, State};
use test_support::*;

use super::{Dashboard, find_link, first_cells, link};

const VALUES: usize = 400;

/// The values of each page from `path` on, by the link with this label. Three values go from the
/// head between any two pages.
async fn walk(
    site: &Site,
    dashboard: &Dashboard,
    mut path: String,
    label: &str,
) -> Vec<Vec<usize>> {
    let (inspector, mut pages) = (site.client.inspector(), Vec::new());
    loop {
        let page = dashboard.open(&path).await;
        pages.push(first_cells(&page).iter().map(|it| it.parse().unwrap()).collect());
        site.exec("LTRIM q 3 -1");
        let first = inspector.browse("q", State::Pending, &Cursor::at(0), 3).await.unwrap().items;
        let first: Vec<Selector> = first.iter().filter_map(|it| it.selector()).collect();
        inspector.cancel("q", &first).await.unwrap();
        let Some(next) = find_link(&page, "pager", label) else { return pages };
        path = next;
    }
}

#[tokio::test]
async fn next_and_previous_skip_and_repeat_nothing_while_values_leave() {
    for state in ["pending", "ready"] {
        let site = Site::with_ready(numbered(VALUES)).await;
        // Pages end in the middle of a run of equal deadlines.
        let offers = (0..VALUES as u64).map(|it| (s(it), at((1 << 42) + it / 120)));
        site.queue.delayed().offer_many_at(offers).await.unwrap();
        let dashboard = Dashboard::start(&site, "").await;
        let first = format!("/queue?name=q&state={state}");
        let seen = walk(&site, &dashboard, first.clone(), "Next").await.concat();
        assert_eq!(seen, Vec::from_iter(0..VALUES), "{state}");

        let last = link(&dashboard.open(&first).await, "pager", "Last");
        let pages = walk(&site, &dashboard, last, "Previous").await;
        let seen: Vec<_> = pages.into_iter().rev().flatten().collect();
        assert!(seen[0] < 60 && seen == Vec::from_iter(seen[0]..VALUES), "{state}: {seen:?}");
    }
}
