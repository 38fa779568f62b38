//! What is known of the JDK's classes, whose files are not at hand.

use super::classfile::signature::Type;
use crate::Schema;
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk::{COLLECTION, MAP, NUMBER};

/// `Date` and its subclasses.
pub const DATES: [&str; 4] =
    ["java.util.Date", "java.sql.Date", "java.sql.Time", "java.sql.Timestamp"];

/// The collections and maps that the codecs do not know, each under an interface that it implies and
/// that they do know.
const IMPLIED: [(&str, &str); 5] = [
    (
        "java.util.Collection",
        "AbstractCollection SequencedCollection AbstractQueue BlockingQueue BlockingDeque \
        TransferQueue ArrayBlockingQueue LinkedBlockingQueue LinkedBlockingDeque DelayQueue \
        LinkedTransferQueue PriorityBlockingQueue SynchronousQueue ConcurrentLinkedDeque",
    ),
    ("java.util.List", "AbstractSequentialList"),
    ("java.util.Set", "SequencedSet ConcurrentSkipListSet"),
    ("java.util.Map", "SequencedMap WeakHashMap"),
    ("java.util.concurrent.ConcurrentMap", "ConcurrentNavigableMap"),
];

/// The supertypes that make a class `Serializable`, besides dates and exceptions.
const SERIALIZABLE: &str = "Serializable Externalizable Number BigDecimal BigInteger Throwable \
    EventObject Calendar GregorianCalendar TimeZone SimpleTimeZone BitSet Random File Format \
    DateFormat SimpleDateFormat NumberFormat DecimalFormat Key PublicKey PrivateKey Permission \
    BasicPermission AtomicBoolean AtomicInteger AtomicLong AtomicReference ReentrantLock \
    AbstractMap$SimpleEntry AbstractMap$SimpleImmutableEntry ArrayList LinkedList ArrayDeque \
    Vector Stack HashSet LinkedHashSet TreeSet PriorityQueue CopyOnWriteArrayList \
    CopyOnWriteArraySet ConcurrentLinkedQueue ConcurrentLinkedDeque ConcurrentSkipListSet \
    ArrayBlockingQueue LinkedBlockingQueue LinkedBlockingDeque LinkedTransferQueue \
    PriorityBlockingQueue SynchronousQueue HashMap LinkedHashMap TreeMap Hashtable Properties \
    IdentityHashMap EnumMap ConcurrentHashMap ConcurrentSkipListMap";

fn is_among(name: &str, package: &str, simple_names: &str) -> bool {
    let simple = name.rsplit('.').next().unwrap_or(name);
    name.starts_with(package) && simple_names.split_whitespace().any(|known| known == simple)
}

/// The interface to declare beside a collection or map that the codecs do not know.
pub fn implied(container: &Type) -> Option<Type> {
    let (name, _) =
        IMPLIED.iter().find(|(_, names)| is_among(&container.name, "java.util.", names))?;
    Some(Type { args: container.args.clone(), ..Type::class(name) })
}

/// The JDK class that the codecs know `of` as. For a primitive type that is its box.
pub fn boxed(of: &Type) -> Option<ClassId> {
    let table = Schema::builtins().table();
    let class = *table.by_name.get(&of.name).filter(|_| of.dims == 0)?;
    Some(if let ValueForm::Primitive(boxed, _) = table.form(class) { boxed } else { class })
}

/// Whether `of` is a primitive number, its box, `BigInteger` or `BigDecimal`.
pub fn is_number(of: &Type) -> bool {
    let table = Schema::builtins().table();
    boxed(of).is_some_and(|class| table.class(class).ancestors.contains(&NUMBER))
}

pub fn is_container(name: &str) -> bool {
    let table = Schema::builtins().table();
    let is_known = |class: &_| [COLLECTION, MAP].iter().any(|of| table.is_assignable(*class, *of));
    table.by_name.get(name).is_some_and(is_known) || implied(&Type::class(name)).is_some()
}

pub fn is_serializable(name: &str) -> bool {
    let is_thrown =
        name.starts_with("java.") && (name.ends_with("Exception") || name.ends_with("Error"));
    is_thrown || DATES.contains(&name) || is_among(name, "java.", SERIALIZABLE)
}
