//! Every script, with the parts of `lua/lib` that it uses. Each file's head says what it takes.
//!
//! The rules for scripts are in `docs/architecture.md`.

#[cfg(test)]
mod rules;

use crate::connection::Script;

/// A script that is also sent as source: with `EVAL_RO`, which a user who may not write can run.
pub(super) struct Reader {
    pub script: &'static Script,
    pub source: &'static str,
}

macro_rules! scripts {
    ($($(#[$only:meta])? $name:ident $(and $reader:ident)? = $file:literal with $libs:tt;)*) => {$(
        $(#[$only])?
        pub(super) static $name: Script =
            Script::new(concat!("the ", $file, " script"), source!($file $libs));
        $(pub(super) static $reader: Reader = Reader { script: &$name, source: source!($file $libs) };)?
    )*

        /// Each script's name and whole source.
        #[cfg(test)]
        pub(super) const ALL: &[(&str, &str)] = &[$(($file, source!($file $libs)),)*];
    };
}

macro_rules! source {
    ($file:literal [$($lib:literal),*]) => {
        concat!(
            $(include_str!(concat!("../", $lib, ".lua")),)*
            include_str!(concat!("../", $file, ".lua")),
        )
    };
}

scripts! {
    OFFER = "write/offer" with ["lua/receipt"];
    OFFER_KEYED = "write/offer_keyed" with ["lua/preflight", "lua/receipt", "lua/read_batch", "lua/pending", "lua/binary_search", "lua/locate", "lua/remove_positions", "lua/remove_from_order_list"];
    READ_CLOCK = "read_clock" with ["lua/clock"];
    TRANSFER = "pending/transfer" with ["lua/preflight", "lua/clock", "lua/entry", "lua/read_batch", "lua/pending", "lua/remove_positions", "lua/remove_from_order_list", "order_list/sort/find_near_ends"];
    LOOK_UP = "pending/find/look_up" with ["lua/pending", "lua/binary_search", "lua/locate"];
    REMOVE = "pending/cancel_or_deliver" with ["lua/preflight", "lua/entry", "lua/read_batch", "lua/pending", "lua/binary_search", "lua/locate", "lua/remove_positions", "lua/remove_from_order_list"];
    RESCHEDULE = "pending/reschedule" with ["lua/pending", "lua/binary_search", "lua/locate"];
    SCAN and SCAN_READER = "pending/find/scan" with ["lua/entry", "lua/read_batch", "lua/binary_search", "lua/value_filter"];
    SEARCH = "pending/find/search" with ["lua/entry", "lua/read_batch", "lua/pending", "lua/value_filter"];
    SAMPLE = "read/sample" with ["lua/read_batch"];
    OLDEST = "pending/find/oldest" with ["lua/entry", "lua/pending"];
    SET_MODE = "order_list/set_mode" with ["lua/preflight", "lua/pending"];
    AUDIT and AUDIT_READER = "order_list/rebuild/check_listed" with ["lua/preflight", "lua/entry", "lua/read_batch", "lua/pending", "lua/rewrite", "order_list/rebuild/rebuild_lock"];
    RELIST = "order_list/rebuild/add_missing" with ["lua/preflight", "lua/read_batch", "lua/pending", "lua/binary_search", "order_list/rebuild/rebuild_lock"];
    DEDUPE = "order_list/rebuild/remove_doubles" with ["lua/preflight", "lua/read_batch", "lua/pending", "order_list/rebuild/rebuild_lock"];
    MEND = "pending/repair_pending" with ["lua/preflight", "lua/entry", "lua/pending", "lua/rewrite"];
    ADOPT = "pending/adopt" with ["lua/preflight", "lua/read_batch", "lua/pending"];

    PROMOTE = "order_list/sort/promote" with ["lua/preflight", "lua/read_batch", "lua/pending", "lua/remove_positions", "order_list/sort/find_near_ends"];
    RESORT = "order_list/sort/resort" with ["lua/preflight", "lua/read_batch", "lua/pending", "lua/binary_search", "lua/remove_positions", "order_list/sort/find_appended", "order_list/sort/find_stale"];
    DISORDER = "order_list/sort/disorder" with ["lua/pending", "lua/binary_search"];

    PUSH = "write/push" with ["lua/receipt", "lua/room"];
    POP = "pop/pop" with ["lua/preflight", "lua/clock", "lua/room", "pop/held_list", "lua/read_batch"];
    SETTLE_HELD = "pop/settle_held" with ["lua/preflight", "lua/clock", "lua/room", "pop/held_list"];
    RENEW_HELD = "pop/renew_held" with ["lua/preflight", "lua/clock", "lua/room", "pop/held_list"];
    CLOSE_HELD = "pop/close_held" with ["lua/preflight", "lua/clock", "lua/room", "pop/held_list"];
    BURY_TAKEN = "pop/bury_taken" with ["lua/preflight", "lua/clock", "lua/room", "pop/held_list"];
    PROVE_NAME = "prove_name" with ["lua/preflight"];
    MOVE_LAST = "ready/move_last" with ["lua/room"];
    WAKE = "pop/wake" with ["lua/preflight"];
    INDEX_OF = "ready/index_of" with ["lua/read_batch"];
    SIFT = "ready/scan_ready" with ["lua/entry", "lua/read_batch", "lua/value_filter"];
    REMOVE_READY = "ready/remove_chosen" with ["lua/preflight", "lua/read_batch", "lua/pending", "lua/remove_positions", "lua/room"];
    FILTER = "ready/remove_all_copies" with ["lua/preflight", "lua/read_batch", "lua/room"];

    PUSH_IF_ROOM = "write/push_if_room" with ["lua/receipt", "lua/room"];
    FIND_ROOM = "capacity/probe_counter" with [];
    VACATE = "ready/remove_or_clear" with ["lua/room"];
    SET_CAPACITY = "capacity/set_capacity" with ["lua/preflight", "lua/room"];
    ROOM_LEFT and ROOM_LEFT_READER = "capacity/room_left" with [];

    #[cfg(feature = "lock")]
    LOCK = "lock/lock" with ["lua/preflight"];
    #[cfg(feature = "lock")]
    RENEW_LOCK = "lock/renew_lock" with [];
    #[cfg(feature = "lock")]
    UNLOCK = "lock/unlock" with [];

    CLAIM = "jobs/claim" with ["lua/preflight", "lua/read_batch", "lua/clock", "lua/job", "lua/room", "jobs/controls"];
    SETTLE = "jobs/settle" with ["lua/preflight", "lua/clock", "lua/job", "lua/receipt", "lua/room", "lua/retries"];
    RELEASE = "jobs/release" with ["lua/preflight", "lua/read_batch", "lua/clock", "lua/job", "lua/room", "lua/retries"];
    SETTLE_DEAD = "jobs/dead_letters" with ["lua/preflight", "lua/read_batch", "lua/clock", "lua/job", "lua/room"];
    STEER_RETRY = "jobs/change_retry" with ["lua/preflight", "lua/clock", "lua/job", "lua/retries"];
    MEND_JOBS = "jobs/records/repair_jobs" with ["lua/preflight", "lua/clock", "lua/job"];

    PACK_PARCELS = "backup/fill_outbox" with ["lua/preflight", "lua/read_batch", "lua/pending", "lua/binary_search", "lua/locate", "lua/room", "backup/packed_value"];
    UNPACK_PARCELS = "backup/store_batch" with ["lua/preflight", "lua/pending", "lua/binary_search", "lua/locate", "lua/remove_positions", "lua/remove_from_order_list", "lua/room", "lua/retries", "backup/packed_value", "backup/store_values"];
    RETURN_PARCELS = "backup/return_outbox" with ["lua/preflight", "lua/pending", "lua/binary_search", "lua/locate", "lua/remove_positions", "lua/remove_from_order_list", "lua/room", "lua/retries", "backup/packed_value", "backup/store_values"];
    CLEAR_OUTBOX = "backup/clear_outbox" with ["lua/preflight"];
    RELABEL_OUTBOX = "backup/relabel_outbox" with ["lua/preflight"];
    READ_COPIES = "backup/read_copies" with ["lua/read_batch"];
    KEY_DIGESTS and KEY_DIGESTS_READER = "backup/key_digests" with ["lua/pending", "lua/binary_search", "lua/locate"];

    READ_LIST and READ_LIST_READER = "read/read_list" with ["lua/read_batch"];
    READ_RECORDS and READ_RECORDS_READER = "jobs/records/read_records" with ["lua/read_batch"];
    STATS and STATS_READER = "read/stats" with [];
}
