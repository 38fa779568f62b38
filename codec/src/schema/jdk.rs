//! The JDK classes that need no schema. They are the first entries of every table.

use super::class::{ClassId, Shape, ValueForm};
use crate::scalar::time::TimeClass;

pub struct Builtin {
    pub name: &'static str,
    pub is_final: bool,
    pub form: ValueForm,
    pub parents: &'static [ClassId],
}

macro_rules! builtins {
    ($($id:ident $name:literal $finality:ident $form:expr $(, $parent:ident)*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($id),* }
        $(#[allow(dead_code, reason = "most are only looked up by name")]
        pub const $id: ClassId = ClassId { id: Position::$id as u16, dims: 0 };)*
        pub const BUILTINS: &[Builtin] = {
            use {ValueForm::*, Shape::*};
            &[$(Builtin {
                name: $name, is_final: $finality, form: $form, parents: &[$($parent),*],
            }),*]
        };
    };
}

const FINAL: bool = true;
const OPEN: bool = false;

builtins! {
    OBJECT "java.lang.Object" OPEN Abstract(None);
    SERIALIZABLE "java.io.Serializable" OPEN Abstract(None);
    CLONEABLE "java.lang.Cloneable" OPEN Abstract(None);
    COMPARABLE "java.lang.Comparable" OPEN Abstract(None);
    NUMBER "java.lang.Number" OPEN Abstract(None);
    CHAR_SEQUENCE "java.lang.CharSequence" OPEN Abstract(None);
    ENUM "java.lang.Enum" OPEN Abstract(None);
    RECORD "java.lang.Record" OPEN Abstract(None);
    TEMPORAL "java.time.temporal.Temporal" OPEN Abstract(None);

    PRIMITIVE_BOOLEAN "boolean" FINAL Primitive(BOOLEAN, 'Z');
    PRIMITIVE_BYTE "byte" FINAL Primitive(BYTE, 'B');
    PRIMITIVE_SHORT "short" FINAL Primitive(SHORT, 'S');
    PRIMITIVE_INT "int" FINAL Primitive(INTEGER, 'I');
    PRIMITIVE_LONG "long" FINAL Primitive(LONG, 'J');
    PRIMITIVE_CHAR "char" FINAL Primitive(CHARACTER, 'C');
    PRIMITIVE_FLOAT "float" FINAL Primitive(FLOAT, 'F');
    PRIMITIVE_DOUBLE "double" FINAL Primitive(DOUBLE, 'D');
    BOOLEAN "java.lang.Boolean" FINAL Boolean;
    BYTE "java.lang.Byte" FINAL Integer(8), NUMBER;
    SHORT "java.lang.Short" FINAL Integer(16), NUMBER;
    INTEGER "java.lang.Integer" FINAL Integer(32), NUMBER;
    LONG "java.lang.Long" FINAL Integer(64), NUMBER;
    CHARACTER "java.lang.Character" FINAL Character;
    FLOAT "java.lang.Float" FINAL Float, NUMBER;
    DOUBLE "java.lang.Double" FINAL Double, NUMBER;

    STRING "java.lang.String" FINAL Text, CHAR_SEQUENCE;
    STRING_BUILDER "java.lang.StringBuilder" FINAL Text, CHAR_SEQUENCE;
    STRING_BUFFER "java.lang.StringBuffer" FINAL Text, CHAR_SEQUENCE;
    CURRENCY "java.util.Currency" FINAL Text;
    URL "java.net.URL" FINAL Uri;
    URI "java.net.URI" FINAL Uri;
    UUID "java.util.UUID" FINAL Uuid;
    CLASS "java.lang.Class" FINAL ClassName;
    BIG_INTEGER "java.math.BigInteger" OPEN BigInteger, NUMBER;
    BIG_DECIMAL "java.math.BigDecimal" OPEN BigDecimal, NUMBER;
    OPTIONAL "java.util.Optional" FINAL Optional;
    REVERSE_ORDER "java.util.Collections$ReverseComparator" FINAL Object;
    IGNORING_CASE "java.lang.String$CaseInsensitiveComparator" FINAL Object;

    DATE "java.util.Date" OPEN Date;
    SQL_DATE "java.sql.Date" OPEN Date, DATE;
    SQL_TIME "java.sql.Time" OPEN Date, DATE;
    TIMESTAMP "java.sql.Timestamp" OPEN Date, DATE;
    INSTANT "java.time.Instant" FINAL Time(TimeClass::Instant), TEMPORAL;
    DURATION "java.time.Duration" FINAL Time(TimeClass::Duration);
    PERIOD "java.time.Period" FINAL Time(TimeClass::Period);
    YEAR "java.time.Year" FINAL Time(TimeClass::Year), TEMPORAL;
    YEAR_MONTH "java.time.YearMonth" FINAL Time(TimeClass::YearMonth), TEMPORAL;
    MONTH_DAY "java.time.MonthDay" FINAL Time(TimeClass::MonthDay);
    LOCAL_DATE "java.time.LocalDate" FINAL Time(TimeClass::LocalDate), TEMPORAL;
    LOCAL_TIME "java.time.LocalTime" FINAL Time(TimeClass::LocalTime), TEMPORAL;
    LOCAL_DATE_TIME "java.time.LocalDateTime" FINAL Time(TimeClass::LocalDateTime), TEMPORAL;
    OFFSET_TIME "java.time.OffsetTime" FINAL Time(TimeClass::OffsetTime), TEMPORAL;
    OFFSET_DATE_TIME "java.time.OffsetDateTime" FINAL Time(TimeClass::OffsetDateTime), TEMPORAL;
    ZONED_DATE_TIME "java.time.ZonedDateTime" FINAL Time(TimeClass::ZonedDateTime), TEMPORAL;
    ZONE_ID "java.time.ZoneId" OPEN Abstract(Some(ZONE_REGION));
    ZONE_OFFSET "java.time.ZoneOffset" FINAL Time(TimeClass::ZoneOffset), ZONE_ID;
    ZONE_REGION "java.time.ZoneRegion" FINAL Time(TimeClass::ZoneRegion), ZONE_ID;
    DAY_OF_WEEK "java.time.DayOfWeek" FINAL Enum, ENUM;
    MONTH "java.time.Month" FINAL Enum, ENUM;
    TIME_UNIT "java.util.concurrent.TimeUnit" FINAL Enum, ENUM;

    ITERABLE "java.lang.Iterable" OPEN Abstract(Some(ARRAY_LIST));
    COLLECTION "java.util.Collection" OPEN Abstract(Some(ARRAY_LIST)), ITERABLE;
    LIST "java.util.List" OPEN Abstract(Some(ARRAY_LIST)), COLLECTION;
    SET "java.util.Set" OPEN Abstract(Some(HASH_SET)), COLLECTION;
    SORTED_SET "java.util.SortedSet" OPEN Abstract(Some(TREE_SET)), SET;
    NAVIGABLE_SET "java.util.NavigableSet" OPEN Abstract(Some(TREE_SET)), SORTED_SET;
    QUEUE "java.util.Queue" OPEN Abstract(Some(LINKED_LIST)), COLLECTION;
    DEQUE "java.util.Deque" OPEN Abstract(Some(ARRAY_DEQUE)), QUEUE;
    ABSTRACT_LIST "java.util.AbstractList" OPEN Abstract(Some(ARRAY_LIST)), LIST;
    ABSTRACT_SET "java.util.AbstractSet" OPEN Abstract(Some(HASH_SET)), SET;
    ARRAY_LIST "java.util.ArrayList" OPEN Collection(Plain), ABSTRACT_LIST;
    LINKED_LIST "java.util.LinkedList" OPEN Collection(Plain), ABSTRACT_LIST, DEQUE;
    ARRAY_DEQUE "java.util.ArrayDeque" OPEN Collection(Plain), DEQUE;
    VECTOR "java.util.Vector" OPEN Collection(Plain), ABSTRACT_LIST;
    STACK "java.util.Stack" OPEN Collection(Plain), VECTOR;
    HASH_SET "java.util.HashSet" OPEN Collection(Hashed), ABSTRACT_SET;
    LINKED_HASH_SET "java.util.LinkedHashSet" OPEN Collection(Plain), HASH_SET;
    TREE_SET "java.util.TreeSet" OPEN Collection(Sorted), NAVIGABLE_SET, ABSTRACT_SET;
    PRIORITY_QUEUE "java.util.PriorityQueue" OPEN Collection(Heap), QUEUE;
    ENUM_SET "java.util.EnumSet" OPEN Collection(Enums), ABSTRACT_SET;
    AS_LIST "java.util.Arrays$ArrayList" OPEN Collection(Plain), ABSTRACT_LIST;
    EMPTY_LIST "java.util.Collections$EmptyList" OPEN Collection(Empty), ABSTRACT_LIST;
    EMPTY_SET "java.util.Collections$EmptySet" OPEN Collection(Empty), ABSTRACT_SET;
    SINGLETON_LIST "java.util.Collections$SingletonList" OPEN Collection(Singleton), ABSTRACT_LIST;
    SINGLETON_SET "java.util.Collections$SingletonSet" OPEN Collection(Singleton), ABSTRACT_SET;
    LIST_12 "java.util.ImmutableCollections$List12" FINAL Collection(Immutable), LIST;
    LIST_N "java.util.ImmutableCollections$ListN" FINAL Collection(Immutable), LIST;
    SUB_LIST "java.util.ImmutableCollections$SubList" FINAL Collection(Immutable), LIST;
    SET_12 "java.util.ImmutableCollections$Set12" FINAL Collection(Immutable), SET;
    SET_N "java.util.ImmutableCollections$SetN" FINAL Collection(Immutable), SET;
    COPY_ON_WRITE_LIST "java.util.concurrent.CopyOnWriteArrayList" OPEN Collection(Plain), LIST;
    COPY_ON_WRITE_SET "java.util.concurrent.CopyOnWriteArraySet" OPEN Collection(Plain), ABSTRACT_SET;
    CONCURRENT_QUEUE "java.util.concurrent.ConcurrentLinkedQueue" OPEN Collection(Plain), QUEUE;

    MAP "java.util.Map" OPEN Abstract(Some(HASH_MAP));
    SORTED_MAP "java.util.SortedMap" OPEN Abstract(Some(TREE_MAP)), MAP;
    NAVIGABLE_MAP "java.util.NavigableMap" OPEN Abstract(Some(TREE_MAP)), SORTED_MAP;
    CONCURRENT_MAP "java.util.concurrent.ConcurrentMap" OPEN Abstract(Some(CONCURRENT_HASH_MAP)), MAP;
    ABSTRACT_MAP "java.util.AbstractMap" OPEN Abstract(Some(HASH_MAP)), MAP;
    HASH_MAP "java.util.HashMap" OPEN Map(Hashed), ABSTRACT_MAP;
    LINKED_HASH_MAP "java.util.LinkedHashMap" OPEN Map(Plain), HASH_MAP;
    TREE_MAP "java.util.TreeMap" OPEN Map(Sorted), NAVIGABLE_MAP, ABSTRACT_MAP;
    HASHTABLE "java.util.Hashtable" OPEN Map(Plain), MAP;
    PROPERTIES "java.util.Properties" OPEN Map(Plain), HASHTABLE;
    IDENTITY_MAP "java.util.IdentityHashMap" OPEN Map(Plain), ABSTRACT_MAP;
    ENUM_MAP "java.util.EnumMap" OPEN Map(Enums), ABSTRACT_MAP;
    EMPTY_MAP "java.util.Collections$EmptyMap" OPEN Map(Empty), ABSTRACT_MAP;
    SINGLETON_MAP "java.util.Collections$SingletonMap" OPEN Map(Singleton), ABSTRACT_MAP;
    MAP_1 "java.util.ImmutableCollections$Map1" FINAL Map(Immutable), MAP;
    MAP_N "java.util.ImmutableCollections$MapN" FINAL Map(Immutable), MAP;
    CONCURRENT_HASH_MAP "java.util.concurrent.ConcurrentHashMap" OPEN Map(Hashed), CONCURRENT_MAP;
    SKIP_LIST_MAP "java.util.concurrent.ConcurrentSkipListMap" OPEN Map(Sorted), CONCURRENT_MAP, NAVIGABLE_MAP;
}

pub const BYTES: ClassId = ClassId { dims: 1, ..PRIMITIVE_BYTE };
pub const CHARS: ClassId = ClassId { dims: 1, ..PRIMITIVE_CHAR };

pub fn is_builtin(class: ClassId) -> bool {
    usize::from(class.id) < BUILTINS.len()
}

/// The primitive type of a box.
pub fn unboxed(class: ClassId) -> Option<ClassId> {
    let is_its = |it: &Builtin| matches!(it.form, ValueForm::Primitive(boxed, _) if boxed == class);
    BUILTINS.iter().position(is_its).map(|id| ClassId { id: id as u16, dims: 0 })
}

/// The constants of the enums above, in order.
pub fn constants(class: ClassId) -> &'static str {
    match class {
        DAY_OF_WEEK => "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY",
        MONTH => {
            "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
        }
        TIME_UNIT => "NANOSECONDS MICROSECONDS MILLISECONDS SECONDS MINUTES HOURS DAYS",
        _ => "",
    }
}

/// Whether the class is a view of another collection, such as `Collections.unmodifiableList` gives.
pub fn is_view(name: &str) -> bool {
    name.strip_prefix("java.util.Collections$").is_some_and(|inner| {
        ["Unmodifiable", "Synchronized", "Checked"].iter().any(|kind| inner.starts_with(kind))
    })
}
