// Made by `redisson-queue schema --rust`. Drop the `Option` from a field that is never null.

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.annotated.OpenEnded$OnField")]
pub struct OnField {
    pub counts: Option<redisson_queue::codec::JavaMap<String, i64>>,
    #[serde(default)]
    pub middle: i32,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.annotated.OpenEnded$Repeated")]
pub struct Repeated {
    pub id: Option<String>,
    pub raw: Option<redisson_queue::codec::JavaMap<String, redisson_queue::codec::JavaValue>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.annotated.OpenEnded$Spot")]
pub struct Spot {
    pub x: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.annotated.OpenEnded$Spread")]
pub struct Spread {
    #[serde(alias = "Name")]
    pub name: Option<String>,
    pub extra: Option<redisson_queue::codec::JavaMap<String, redisson_queue::codec::JavaValue>>,
}
