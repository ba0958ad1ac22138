//! Compares the settings of a job with those in its checkpoint.

use serde::Serialize;

use crate::error::{Result, invalid};

/// Refuses to continue a job with settings other than its own, and names the first that differs.
pub(crate) fn require_same(saved: &impl Serialize, wanted: &impl Serialize) -> Result<()> {
    use serde_json::Value;
    fn difference(name: &str, saved: &Value, wanted: &Value) -> Option<String> {
        match (saved, wanted) {
            _ if saved == wanted => None,
            // Version 0.1.0 kept none for a start file.
            (Value::Null, _) if name == "checksum" => None,
            (Value::Object(saved), Value::Object(wanted))
                if name == "file"
                    && saved.get("path") == wanted.get("path")
                    && saved.get("checksum").is_some_and(Value::is_number) =>
            {
                Some(format!("its start {} has changed", saved["path"]))
            }
            (Value::Object(saved), Value::Object(wanted)) if saved.keys().eq(wanted.keys()) => {
                saved.iter().find_map(|(name, saved)| difference(name, saved, &wanted[name]))
            }
            _ => Some(format!("its {name} is {saved}, not {wanted}")),
        }
    }
    let [saved, wanted] =
        [serde_json::to_value(saved), serde_json::to_value(wanted)].map(Result::unwrap_or_default);
    difference("setting", &saved, &wanted).map_or(Ok(()), |difference| {
        Err(invalid!("the checkpoint is of another job: {difference}; repeat its options, or choose another folder"))
    })
}
