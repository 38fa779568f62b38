// Made by `redisson-queue schema --rust`. Drop the `Option` from a field that is never null.

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "com.shop.Order")]
pub struct Order {
    #[serde(default)]
    pub id: i64,
    pub number: Option<String>,
    #[serde(rename = "customerId")]
    pub customer_id: Option<i64>,
    #[serde(default)]
    pub quantity: i32,
    #[serde(default)]
    pub price: f64,
    #[serde(default)]
    pub gift: bool,
    #[serde(rename = "createdAt")]
    pub created_at: Option<i64>,
    pub status: Option<Status>,
    pub note: Option<String>,
    pub tags: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default, Copy, Eq, Hash, PartialOrd, Ord)]
#[serde(rename = "com.shop.Status")]
pub enum Status {
    #[default]
    #[serde(rename = "UNPAID")]
    Unpaid,
    #[serde(rename = "PAID")]
    Paid,
    #[serde(rename = "CANCELLED")]
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Annotated")]
pub struct Annotated {
    #[serde(alias = "a_name")]
    pub name: Option<String>,
    #[serde(default)]
    pub secret: i32,
    #[serde(rename = "type", default)]
    pub type_: i64,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Circle")]
pub struct Circle {
    #[serde(default)]
    pub radius: f64,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default, Copy, Eq, Hash, PartialOrd, Ord)]
#[serde(rename = "compat.codec.Zoo$Color")]
pub enum Color {
    #[default]
    #[serde(rename = "RED")]
    Red,
    #[serde(rename = "GREEN")]
    Green,
    #[serde(rename = "BLUE")]
    Blue,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Containers")]
pub struct Containers {
    pub strings: Option<Vec<String>>,
    pub longs: Option<Vec<i64>>,
    pub objects: Option<Vec<redisson_queue::codec::JavaValue>>,
    pub nested: Option<Vec<Vec<String>>>,
    pub shapes: Option<Vec<AnyShape>>,
    pub squares: Option<Vec<Square>>,
    pub ops: Option<Vec<Op>>,
    pub uuids: Option<Vec<String>>,
    pub wild: Option<Vec<Square>>,
    pub set: Option<Vec<i32>>,
    pub sorted: Option<Vec<String>>,
    pub counts: Option<redisson_queue::codec::JavaMap<String, i64>>,
    pub dates: Option<redisson_queue::codec::JavaMap<i64, Vec<i64>>>,
    pub bag: Option<redisson_queue::codec::JavaMap<String, redisson_queue::codec::JavaValue>>,
    pub tree: Option<redisson_queue::codec::JavaMap<String, Color>>,
    pub tags: Option<redisson_queue::codec::JavaValue>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Envelope")]
pub struct Envelope<P = redisson_queue::codec::JavaValue> {
    pub id: Option<String>,
    pub payload: Option<P>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Generic")]
pub struct Generic {
    pub text: Option<AnyMessage>,
    pub number: Option<AnyMessage>,
    pub list: Option<AnyMessage>,
    pub nested: Option<AnyMessage>,
    pub many: Option<Vec<AnyMessage>>,
    pub relay: Option<AnyRelay>,
    pub envelope: Option<Box<Envelope<Square>>>,
    pub fixed: Option<Box<Text>>,
    pub twice: Option<Box<LongRelay>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Grids")]
pub struct Grids {
    pub bytes: Option<Vec<u8>>,
    pub ints: Option<Vec<i32>>,
    pub longs: Option<Vec<i64>>,
    pub flags: Option<Vec<bool>>,
    pub doubles: Option<Vec<f64>>,
    pub chars: Option<String>,
    pub strings: Option<Vec<String>>,
    pub boxes: Option<Vec<i64>>,
    pub objects: Option<Vec<redisson_queue::codec::JavaValue>>,
    pub grid: Option<Vec<Vec<i32>>>,
    pub dates: Option<Vec<Vec<i64>>>,
    pub squares: Option<Vec<Square>>,
    pub shapes: Option<Vec<AnyShape>>,
    pub colors: Option<Vec<Color>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Holder")]
pub struct Holder {
    pub point: Option<Box<Point>>,
    pub instant: Option<String>,
    pub date: Option<String>,
    pub local: Option<String>,
    pub duration: Option<String>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$LongRelay")]
pub struct LongRelay {
    pub body: Option<i64>,
    pub more: Option<Vec<i64>>,
    pub named: Option<redisson_queue::codec::JavaMap<String, i64>>,
    pub extra: Option<i64>,
    pub color: Option<Color>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Message")]
pub struct Message<T = redisson_queue::codec::JavaValue> {
    pub body: Option<T>,
    pub more: Option<Vec<T>>,
    pub named: Option<redisson_queue::codec::JavaMap<String, T>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum AnyMessage {
    #[serde(rename = "compat.codec.Zoo$LongRelay")]
    LongRelay(Box<LongRelay>),
    #[serde(rename = "compat.codec.Zoo$Message")]
    Message(Box<Message>),
    #[serde(rename = "compat.codec.Zoo$Relay")]
    Relay(Box<Relay>),
    #[serde(rename = "compat.codec.Zoo$Text")]
    Text(Box<Text>),
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Modern")]
pub struct Modern {
    #[serde(rename = "super.name")]
    pub super_name: Option<String>,
    #[serde(default)]
    pub age: i32,
    #[serde(default)]
    pub name: i64,
    pub point: Option<Box<Point>>,
    pub points: Option<Vec<Point>>,
    pub maybe: Option<String>,
    pub colors: Option<Vec<Color>>,
    pub ops: Option<Vec<Op>>,
    pub heap: Option<Vec<i32>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default, Copy, Eq, Hash, PartialOrd, Ord)]
#[serde(rename = "compat.codec.Zoo$Op")]
pub enum Op {
    #[default]
    #[serde(rename = "PLAIN")]
    Plain,
    #[serde(rename = "FANCY")]
    Fancy,
    #[serde(rename = "ODD")]
    Odd,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Parent")]
pub struct Parent {
    pub name: Option<String>,
    #[serde(default)]
    pub age: i32,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Point")]
pub struct Point {
    #[serde(default)]
    pub y: i64,
    #[serde(default)]
    pub x: i32,
    pub label: Option<String>,
    pub boxed: Option<i64>,
    pub tags: Option<Vec<String>>,
    pub square: Option<Box<Square>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Primitives")]
pub struct Primitives {
    #[serde(default)]
    pub z: bool,
    #[serde(default)]
    pub b: i8,
    #[serde(default)]
    pub s: i16,
    #[serde(default)]
    pub i: i32,
    #[serde(default)]
    pub j: i64,
    #[serde(default)]
    pub c: char,
    #[serde(default)]
    pub f: f32,
    #[serde(default)]
    pub d: f64,
    #[serde(rename = "bigZ")]
    pub big_z: Option<bool>,
    #[serde(rename = "bigB")]
    pub big_b: Option<i8>,
    #[serde(rename = "bigS")]
    pub big_s: Option<i16>,
    #[serde(rename = "bigI")]
    pub big_i: Option<i32>,
    #[serde(rename = "bigJ")]
    pub big_j: Option<i64>,
    #[serde(rename = "bigC")]
    pub big_c: Option<char>,
    #[serde(rename = "bigF")]
    pub big_f: Option<f32>,
    #[serde(rename = "bigD")]
    pub big_d: Option<f64>,
    #[serde(rename = "Upper")]
    pub upper: Option<String>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Relay")]
pub struct Relay<U = redisson_queue::codec::JavaValue> {
    pub body: Option<U>,
    pub more: Option<Vec<U>>,
    pub named: Option<redisson_queue::codec::JavaMap<String, U>>,
    pub extra: Option<U>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum AnyRelay {
    #[serde(rename = "compat.codec.Zoo$LongRelay")]
    LongRelay(Box<LongRelay>),
    #[serde(rename = "compat.codec.Zoo$Relay")]
    Relay(Box<Relay>),
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum AnyShape {
    #[serde(rename = "compat.codec.Zoo$Circle")]
    Circle(Box<Circle>),
    #[serde(rename = "compat.codec.Zoo$Square")]
    Square(Box<Square>),
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Square")]
pub struct Square {
    #[serde(default)]
    pub side: i32,
    pub color: Option<Color>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Text")]
pub struct Text {
    pub body: Option<String>,
    pub more: Option<Vec<String>>,
    pub named: Option<redisson_queue::codec::JavaMap<String, String>>,
    #[serde(default)]
    pub size: i32,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Times")]
pub struct Times {
    pub instant: Option<String>,
    pub duration: Option<String>,
    pub period: Option<String>,
    pub date: Option<String>,
    pub time: Option<String>,
    pub local: Option<String>,
    #[serde(rename = "offsetTime")]
    pub offset_time: Option<String>,
    pub offset: Option<String>,
    pub zoned: Option<String>,
    pub zone: Option<String>,
    pub year: Option<String>,
    #[serde(rename = "yearMonth")]
    pub year_month: Option<String>,
    #[serde(rename = "monthDay")]
    pub month_day: Option<String>,
    pub day: Option<String>,
    pub uri: Option<String>,
    pub currency: Option<String>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.codec.Zoo$Values")]
pub struct Values {
    pub date: Option<i64>,
    pub stamp: Option<i64>,
    pub decimal: Option<String>,
    pub integer: Option<String>,
    pub uuid: Option<String>,
    pub color: Option<Color>,
    pub op: Option<Op>,
    pub any: Option<redisson_queue::codec::JavaValue>,
    pub serial: Option<redisson_queue::codec::JavaValue>,
    pub number: Option<redisson_queue::codec::JavaValue>,
    pub shape: Option<AnyShape>,
    pub square: Option<Box<Square>>,
    pub next: Option<Box<Values>>,
}
