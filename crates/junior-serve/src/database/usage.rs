//! The tokens that each repository has used today.

use std::time::Duration;

use junior_base::Result;

use super::{DAY_MILLISECONDS, Database, failed};

/// What a repository has used since midnight in UTC.
pub(crate) struct DailyUsage {
    pub tokens: u64,
    pub until_midnight: Duration,
}

impl Database {
    pub(crate) async fn usage_today(&self, repository: &str) -> Result<DailyUsage> {
        let sql = "SELECT COALESCE(tokens, 0), now FROM junior_clock
                   LEFT JOIN junior_usage ON repository = $1 AND day = now / $2";
        let (tokens, now): (i64, i64) = with_pool!(self, |pool| {
            sqlx::query_as(sql).bind(repository).bind(DAY_MILLISECONDS).fetch_one(pool).await
        })
        .map_err(failed)?;
        let left = DAY_MILLISECONDS - now % DAY_MILLISECONDS;
        Ok(DailyUsage {
            tokens: tokens.unsigned_abs(),
            until_midnight: Duration::from_millis(left.unsigned_abs()),
        })
    }

    pub(crate) async fn add_usage(&self, repository: &str, tokens: u64) -> Result<()> {
        let sql = "INSERT INTO junior_usage VALUES ($1, (SELECT now FROM junior_clock) / $2, $3)
                   ON CONFLICT (repository, day)
                   DO UPDATE SET tokens = junior_usage.tokens + excluded.tokens";
        // The count comes from the model's server, so cap it to keep the sum from overflowing.
        let tokens = i64::from(u32::try_from(tokens).unwrap_or(u32::MAX));
        with_pool!(self, |pool| {
            let query = sqlx::query(sql).bind(repository).bind(DAY_MILLISECONDS).bind(tokens);
            query.execute(pool).await.map(drop)
        })
        .map_err(failed)
    }
}
