//! The descriptors of the JDK's own classes, as JDK 17 has them.

use super::form::Body;
use crate::schema::class::ClassId;
use crate::schema::jdk;

pub struct JdkLayout {
    pub name: &'static str,
    pub superclass: Option<&'static str>,
    pub version: u64,
    pub body: Body,
    /// Each field's name and JVM signature. A described object gives its values in this order.
    pub fields: &'static [(&'static str, &'static str)],
}

pub const TIME_PROXY: &str = "java.time.Ser";
pub const IMMUTABLE_PROXY: &str = "java.util.CollSer";
pub const ENUM_SET_PROXY: &str = "java.util.EnumSet$SerializationProxy";
pub const SEGMENT: &str = "java.util.concurrent.ConcurrentHashMap$Segment";
pub const NONFAIR_SYNC: &str = "java.util.concurrent.locks.ReentrantLock$NonfairSync";

/// The classes for which [`TIME_PROXY`] stands in. It numbers them from 1.
pub const TIME_CLASSES: [ClassId; 14] = [
    jdk::DURATION,
    jdk::INSTANT,
    jdk::LOCAL_DATE,
    jdk::LOCAL_TIME,
    jdk::LOCAL_DATE_TIME,
    jdk::ZONED_DATE_TIME,
    jdk::ZONE_REGION,
    jdk::ZONE_OFFSET,
    jdk::OFFSET_TIME,
    jdk::OFFSET_DATE_TIME,
    jdk::YEAR,
    jdk::YEAR_MONTH,
    jdk::MONTH_DAY,
    jdk::PERIOD,
];

const NUMBER: &str = "java.lang.Number";
const DATE: &str = "java.util.Date";
const LOCK: &str = "java.util.concurrent.locks.ReentrantLock";
const SYNC: &str = "java.util.concurrent.locks.ReentrantLock$Sync";
const QUEUED: &str = "java.util.concurrent.locks.AbstractQueuedSynchronizer";
const OWNABLE: &str = "java.util.concurrent.locks.AbstractOwnableSynchronizer";

const OBJECT: &str = "Ljava/lang/Object;";
const OBJECTS: &str = "[Ljava/lang/Object;";
const STRING: &str = "Ljava/lang/String;";
const CLASS: &str = "Ljava/lang/Class;";
const COMPARATOR: &str = "Ljava/util/Comparator;";

pub fn find(name: &str) -> Option<&'static JdkLayout> {
    LAYOUTS.iter().find(|layout| layout.name == name)
}

macro_rules! layouts {
    ($(
        $name:tt $(extends $superclass:tt)?, $version:literal, $body:ident
        $(, $field:literal: $signature:expr)*;
    )*) => {
        const LAYOUTS: &[JdkLayout] = &[$(JdkLayout {
            name: $name,
            superclass: layouts!(@optional $($superclass)?),
            version: $version,
            body: Body::$body,
            fields: &[$(($field, $signature)),*],
        }),*];
    };
    (@optional) => { None };
    (@optional $superclass:tt) => { Some($superclass) };
}

layouts! {
    NUMBER, 0x86ac_951d_0b94_e08b, Fields;
    "java.lang.Boolean", 0xcd20_7280_d59c_faee, Fields, "value": "Z";
    "java.lang.Character", 0x348b_47d9_6b1a_2678, Fields, "value": "C";
    "java.lang.Byte" extends NUMBER, 0x9c4e_6084_ee50_f51c, Fields, "value": "B";
    "java.lang.Short" extends NUMBER, 0x684d_3713_3460_da52, Fields, "value": "S";
    "java.lang.Integer" extends NUMBER, 0x12e2_a0a4_f781_8738, Fields, "value": "I";
    "java.lang.Long" extends NUMBER, 0x3b8b_e490_cc8f_23df, Fields, "value": "J";
    "java.lang.Float" extends NUMBER, 0xdaed_c9a2_db3c_f0ec, Fields, "value": "F";
    "java.lang.Double" extends NUMBER, 0x80b3_c24a_296b_fb04, Fields, "value": "D";
    "java.math.BigInteger" extends NUMBER, 0x8cfc_9f1f_a93b_fb1d, FieldsAndMore,
        "bitCount": "I", "bitLength": "I", "firstNonzeroByteNum": "I", "lowestSetBit": "I",
        "signum": "I", "magnitude": "[B";
    "java.math.BigDecimal" extends NUMBER, 0x54c7_1557_f981_284f, FieldsAndMore,
        "scale": "I", "intVal": "Ljava/math/BigInteger;";

    // A stream describes this one only for `String.class`.
    "java.lang.String", 0xa0f0_a438_7a3b_b342, Fields;
    "java.lang.StringBuilder", 0x3cd5_fb14_5a4c_6acb, FieldsAndMore;
    "java.lang.StringBuffer", 0x2f07_07d9_eac8_ead3, FieldsAndMore,
        "count": "I", "shared": "Z", "value": "[C";
    "java.util.Currency", 0xfdcd_934a_5911_a91f, Fields, "currencyCode": STRING;
    "java.util.UUID", 0xbc99_03f7_986d_852f, Fields, "mostSigBits": "J", "leastSigBits": "J";
    "java.net.URI", 0xac01_782e_439e_49ab, FieldsAndMore, "string": STRING;
    "java.net.URL", 0x9625_3736_1afc_e472, FieldsAndMore, "hashCode": "I", "port": "I",
        "authority": STRING, "file": STRING, "host": STRING, "protocol": STRING, "ref": STRING;
    "java.util.Collections$ReverseComparator", 0x6404_8af0_534e_4ad0, Fields;
    "java.lang.String$CaseInsensitiveComparator", 0x7703_5c7d_5c50_e5ce, Fields;

    DATE, 0x686a_8101_4b59_7419, FieldsAndMore;
    "java.sql.Date" extends DATE, 0x14fa_4668_3f35_6697, Fields;
    "java.sql.Time" extends DATE, 0x7489_4a0d_d932_c471, Fields;
    "java.sql.Timestamp" extends DATE, 0x2618_d5c8_0153_bf65, Fields, "nanos": "I";
    TIME_PROXY, 0x955d_84ba_1b22_48b2, External;

    "java.util.ArrayList", 0x7881_d21d_99c7_619d, FieldsAndMore, "size": "I";
    "java.util.LinkedList", 0x0c29_535d_4a60_8822, FieldsAndMore;
    "java.util.ArrayDeque", 0x207c_da2e_240d_a08b, FieldsAndMore;
    "java.util.Vector", 0xd997_7d5b_803b_af01, FieldsAndMore,
        "capacityIncrement": "I", "elementCount": "I", "elementData": OBJECTS;
    "java.util.Stack" extends "java.util.Vector", 0x10fe_2ac2_bb09_861d, Fields;
    "java.util.HashSet", 0xba44_8595_96b8_b734, FieldsAndMore;
    "java.util.LinkedHashSet" extends "java.util.HashSet", 0xd86c_d75a_95dd_2a1e, Fields;
    "java.util.TreeSet", 0xdd98_5093_95ed_875b, FieldsAndMore;
    "java.util.PriorityQueue", 0x94da_30b4_fb3f_82b1, FieldsAndMore,
        "size": "I", "comparator": COMPARATOR;
    "java.util.Arrays$ArrayList", 0xd9a4_3cbe_cd88_06d2, Fields, "a": OBJECTS;
    "java.util.Collections$EmptyList", 0x7ab8_17b4_3ca7_9ede, Fields;
    "java.util.Collections$EmptySet", 0x15f5_721d_b403_cb28, Fields;
    "java.util.Collections$SingletonList", 0x2aef_2910_3ca7_9b97, Fields, "element": OBJECT;
    "java.util.Collections$SingletonSet", 0x2c52_4198_29c0_b1bf, Fields, "element": OBJECT;
    "java.util.concurrent.CopyOnWriteArrayList", 0x785d_9fd5_46ab_90c3, FieldsAndMore;
    "java.util.concurrent.CopyOnWriteArraySet", 0x4bbd_d092_9015_69d7, Fields,
        "al": "Ljava/util/concurrent/CopyOnWriteArrayList;";
    "java.util.concurrent.ConcurrentLinkedQueue", 0x02ba_fb2a_664c_708c, FieldsAndMore;
    IMMUTABLE_PROXY, 0x578e_abb6_3a1b_a811, FieldsAndMore, "tag": "I";
    ENUM_SET_PROXY, 0x0507_d3db_7654_cad1, Fields,
        "elementType": CLASS, "elements": "[Ljava/lang/Enum;";

    "java.util.HashMap", 0x0507_dac1_c316_60d1, FieldsAndMore, "loadFactor": "F", "threshold": "I";
    "java.util.LinkedHashMap" extends "java.util.HashMap", 0x34c0_4e5c_106c_c0fb, Fields,
        "accessOrder": "Z";
    "java.util.TreeMap", 0x0cc1_f63e_2d25_6ae6, FieldsAndMore, "comparator": COMPARATOR;
    "java.util.Hashtable", 0x13bb_0f25_214a_e4b8, FieldsAndMore,
        "loadFactor": "F", "threshold": "I";
    "java.util.Properties" extends "java.util.Hashtable", 0x3912_d07a_7036_3e98, Fields,
        "defaults": "Ljava/util/Properties;";
    "java.util.IdentityHashMap", 0x71a2_6501_33f2_e980, FieldsAndMore, "size": "I";
    "java.util.EnumMap", 0x065d_7df7_be90_7ca1, FieldsAndMore, "keyType": CLASS;
    "java.util.Collections$EmptyMap", 0x5936_1485_5adc_e7d0, Fields;
    "java.util.Collections$SingletonMap", 0x9f23_0991_717f_6b91, Fields, "k": OBJECT, "v": OBJECT;
    "java.util.concurrent.ConcurrentSkipListMap", 0x8846_75ae_0611_46a7, FieldsAndMore,
        "comparator": COMPARATOR;
    "java.util.concurrent.ConcurrentHashMap", 0x6499_de12_9d87_293d, FieldsAndMore,
        "segmentMask": "I", "segmentShift": "I",
        "segments": "[Ljava/util/concurrent/ConcurrentHashMap$Segment;";
    SEGMENT extends LOCK, 0x1f36_4c90_5893_293d, Fields, "loadFactor": "F";
    LOCK, 0x6655_a82c_2cc8_6aeb, Fields, "sync": "Ljava/util/concurrent/locks/ReentrantLock$Sync;";
    NONFAIR_SYNC extends SYNC, 0x6588_32e7_537b_bf0b, Fields;
    SYNC extends QUEUED, 0xb81e_a294_aa44_5a7c, Fields;
    QUEUED extends OWNABLE, 0x6655_a843_753f_52e3, Fields, "state": "I";
    OWNABLE, 0x33df_afb9_ad6d_6fa9, Fields;

    // A proxy stands in for each value of these. Marshalling describes them for an array.
    "java.time.Instant", 0xf6c2_e8f0_233a_231c, Fields, "nanos": "I", "seconds": "J";
    "java.time.Duration", 0x2aba_9d02_d1c4_f832, Fields, "nanos": "I", "seconds": "J";
    "java.time.Period", 0xfff3_4168_52fc_6044, Fields, "days": "I", "months": "I", "years": "I";
    "java.time.Year", 0xffae_26b6_4bb1_0611, Fields, "year": "I";
    "java.time.YearMonth", 0x3a0e_6cea_f57e_bbc6, Fields, "month": "I", "year": "I";
    "java.time.MonthDay", 0xf2f7_7766_e4c5_3f88, Fields, "day": "I", "month": "I";
    "java.time.LocalDate", 0x28d6_17b1_d8f3_3f1e, Fields, "day": "S", "month": "S", "year": "I";
    "java.time.LocalTime", 0x5904_a8b6_26e1_a4f1, Fields,
        "hour": "B", "minute": "B", "nano": "I", "second": "B";
    "java.time.LocalDateTime", 0x5626_6aa6_a95f_ff2e, Fields,
        "date": "Ljava/time/LocalDate;", "time": "Ljava/time/LocalTime;";
    "java.time.OffsetTime", 0x64d0_affd_fec1_386c, Fields,
        "offset": "Ljava/time/ZoneOffset;", "time": "Ljava/time/LocalTime;";
    "java.time.OffsetDateTime", 0x1fbf_bc5d_57d8_0062, Fields,
        "dateTime": "Ljava/time/LocalDateTime;", "offset": "Ljava/time/ZoneOffset;";
    "java.time.ZonedDateTime", 0xa91c_85ab_777a_c83e, Fields,
        "dateTime": "Ljava/time/LocalDateTime;", "offset": "Ljava/time/ZoneOffset;",
        "zone": "Ljava/time/ZoneId;";
    "java.time.ZoneId", 0x0000_0798_cab4_46e6, Fields;
    "java.time.ZoneOffset" extends "java.time.ZoneId", 0x20b8_141d_7a02_9c21, Fields,
        "totalSeconds": "I";
}
