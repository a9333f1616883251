//! The local time, by which records are named.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

pub(super) fn now() -> DateTime {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(zone);
    ZONE.to_datetime(jiff::Timestamp::now())
}

/// The local time zone. It reads `/etc/localtime` directly unless `TZ` is set, because
/// `TimeZone::system` first lists the whole zone database, which takes as long as a `git diff`.
fn zone() -> TimeZone {
    let file = std::env::var_os("TZ").is_none().then(|| std::fs::read("/etc/localtime").ok());
    let zone = file.flatten().and_then(|data| TimeZone::tzif("Local", &data).ok());
    zone.unwrap_or_else(TimeZone::system)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zone_is_the_systems() {
        for day in ["2026-01-15T12:00Z", "2026-07-15T12:00Z"] {
            let time = day.parse().unwrap();
            assert_eq!(zone().to_datetime(time), TimeZone::system().to_datetime(time));
        }
    }
}
