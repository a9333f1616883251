//! A `serde` helper that ignores a malformed field.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Use with `deserialize_with` on a field that the answer does not depend on, such as a token
/// count. A value of the wrong type becomes the default, so that it cannot fail the whole reply.
pub fn lenient<'de, T: DeserializeOwned + Default, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(deserializer)?).unwrap_or_default())
}
