//! Splits a hunk that is too large for one call into smaller hunks with correct line numbers.

use junior_change::{Hunk, NewLine, OldLine};

/// Room for the `@@` line of each smaller hunk.
const HEADING: usize = 56;

pub(super) struct Divided {
    pub hunks: Vec<Hunk>,
    /// Whether a line was left out because it alone is longer than `room`.
    pub lost_a_line: bool,
}

pub(super) fn divide(hunk: &Hunk, room: usize) -> Divided {
    let room = room.saturating_sub(HEADING);
    // In a hunk header, a side with no lines gives the number of the line before it.
    let mut old = hunk.old_start.0 + u32::from(hunk.old_len == 0);
    let mut new = hunk.new_start.0 + u32::from(hunk.new_len == 0);
    let mut divided = Divided { hunks: Vec::new(), lost_a_line: false };
    let mut open = Open::at(old, new);
    for line in hunk.text.split_inclusive('\n').skip(1) {
        let size = line.chars().count();
        let (in_old, in_new) = match line.as_bytes()[0] {
            b'\\' => (0, 0),
            b'+' => (0, 1),
            b'-' => (1, 0),
            _ => (1, 1),
        };
        if open.size + size > room {
            divided.hunks.extend(std::mem::replace(&mut open, Open::at(old, new)).close());
        }
        (old, new) = (old.saturating_add(in_old), new.saturating_add(in_new));
        if size > room {
            divided.lost_a_line = true;
            open = Open::at(old, new);
        } else {
            open.body.push_str(line);
            open.size += size;
            open.old_len += in_old;
            open.new_len += in_new;
        }
    }
    divided.hunks.extend(open.close());
    divided
}

/// A smaller hunk that is still being filled.
#[derive(Default)]
struct Open {
    old: u32,
    new: u32,
    old_len: u32,
    new_len: u32,
    body: String,
    size: usize,
}

impl Open {
    fn at(old: u32, new: u32) -> Self {
        Self { old, new, ..Self::default() }
    }

    fn close(self) -> Option<Hunk> {
        let Self { old_len, new_len, body, .. } = self;
        let old = self.old.saturating_sub(u32::from(old_len == 0));
        let new = self.new.saturating_sub(u32::from(new_len == 0));
        (old_len + new_len > 0).then(|| Hunk {
            old_start: OldLine(old),
            old_len,
            new_start: NewLine(new),
            new_len,
            text: [&format!("@@ -{old},{old_len} +{new},{new_len} @@\n"), body.as_str()]
                .concat()
                .into(),
        })
    }
}
