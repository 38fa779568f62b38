//! Every script, with the parts of `lua/lib` that it uses. Each file's head says what it takes.
//!
//! The rules for scripts are in `docs/architecture.md`.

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
            $(include_str!(concat!("lua/lib/", $lib, ".lua")),)*
            include_str!(concat!("lua/", $file, ".lua")),
        )
    };
}

scripts! {
    OFFER = "offer" with ["receipt"];
    OFFER_KEYED = "offer_keyed" with ["need", "receipt", "gather", "pending", "seek", "locate", "drop", "unlist"];
    READ_CLOCK = "read_clock" with ["clock"];
    TRANSFER = "transfer" with ["need", "clock", "entry", "gather", "pending", "drop", "unlist", "reach"];
    LOOK_UP = "look_up" with ["pending", "seek", "locate"];
    REMOVE = "remove" with ["need", "entry", "gather", "pending", "seek", "locate", "drop", "unlist"];
    RESCHEDULE = "reschedule" with ["pending", "seek", "locate"];
    SCAN and SCAN_READER = "scan" with ["entry", "gather", "seek", "sieve"];
    SEARCH = "search" with ["entry", "gather", "pending", "sieve"];
    SAMPLE = "sample" with ["gather"];
    OLDEST = "oldest" with ["entry", "pending"];
    SET_MODE = "set_mode" with ["need", "pending"];
    AUDIT and AUDIT_READER = "audit" with ["need", "entry", "gather", "pending", "rewrite", "seen"];
    RELIST = "relist" with ["need", "gather", "pending", "seek", "seen"];
    DEDUPE = "dedupe" with ["need", "gather", "pending", "seen"];
    MEND = "mend" with ["need", "entry", "pending", "rewrite"];
    ADOPT = "adopt" with ["need", "gather", "pending"];

    PROMOTE = "promote" with ["need", "gather", "pending", "drop", "reach"];
    RESORT = "resort" with ["need", "gather", "pending", "seek", "drop", "anchors", "hunt"];
    DISORDER = "disorder" with ["pending", "seek"];

    PUSH = "push" with ["receipt", "room"];
    POP = "pop" with ["need", "clock", "room", "held", "gather"];
    SETTLE_HELD = "settle_held" with ["need", "clock", "room", "held"];
    RENEW_HELD = "renew_held" with ["need", "clock", "room", "held"];
    CLOSE_HELD = "close_held" with ["need", "clock", "room", "held"];
    BURY_TAKEN = "bury_taken" with ["need", "clock", "room", "held"];
    PROVE_NAME = "prove_name" with ["need"];
    MOVE_LAST = "move_last" with ["room"];
    WAKE = "wake" with ["need"];
    INDEX_OF = "index_of" with ["gather"];
    SIFT = "sift" with ["entry", "gather", "sieve"];
    REMOVE_READY = "remove_ready" with ["need", "gather", "pending", "drop", "room"];
    FILTER = "filter" with ["need", "gather", "room"];

    PUSH_IF_ROOM = "push_if_room" with ["receipt", "room"];
    FIND_ROOM = "find_room" with [];
    VACATE = "vacate" with ["room"];
    SET_CAPACITY = "set_capacity" with ["need", "room"];
    ROOM_LEFT and ROOM_LEFT_READER = "room_left" with [];

    #[cfg(feature = "lock")]
    LOCK = "lock" with ["need"];
    #[cfg(feature = "lock")]
    RENEW_LOCK = "renew_lock" with [];
    #[cfg(feature = "lock")]
    UNLOCK = "unlock" with [];

    CLAIM = "claim" with ["need", "gather", "clock", "job", "room", "controls"];
    SETTLE = "settle" with ["need", "clock", "job", "receipt", "room", "retries"];
    RELEASE = "release" with ["need", "gather", "clock", "job", "room", "retries"];
    SETTLE_DEAD = "settle_dead" with ["need", "gather", "clock", "job", "room"];
    STEER_RETRY = "steer_retry" with ["need", "clock", "job", "retries"];
    MEND_JOBS = "mend_jobs" with ["need", "clock", "job"];

    PACK_PARCELS = "pack_parcels" with ["need", "gather", "pending", "seek", "locate", "room", "parcel"];
    UNPACK_PARCELS = "unpack_parcels" with ["need", "pending", "seek", "locate", "drop", "unlist", "room", "retries", "parcel", "store_parcels"];
    RETURN_PARCELS = "return_parcels" with ["need", "pending", "seek", "locate", "drop", "unlist", "room", "retries", "parcel", "store_parcels"];
    CLEAR_OUTBOX = "clear_outbox" with ["need"];
    RELABEL_OUTBOX = "relabel_outbox" with ["need"];
    READ_COPIES = "read_copies" with ["gather"];
    KEY_DIGESTS and KEY_DIGESTS_READER = "key_digests" with ["pending", "seek", "locate"];

    READ_LIST and READ_LIST_READER = "read_list" with ["gather"];
    READ_RECORDS and READ_RECORDS_READER = "read_records" with ["gather"];
    STATS and STATS_READER = "stats" with [];
}
