//! Writes and reads the run records in `.junior/output/`. It also reads the Python Junior's
//! records.

mod clock;
mod compare;
mod lookup;
mod record;
mod store;
mod usage;

pub use compare::{Comparison, compare, compare_tracked};
pub use lookup::{
    find, find_by_id, last, last_result, last_review, locate, newest, readable, to_publish,
};
pub use record::Record;
pub(crate) use record::damaged;
pub(crate) use store::{AnswerFolders, UNDONE, list_costs, store, store_cost};
pub use store::{Stored, folder, list};
pub(crate) use usage::{ANSWER_STAGE, FIND_STAGE};
pub use usage::{ModelUsage, RecordedUsage};
