//! The report as a table of text.

use std::fmt;

use junior_base::text::{counted, excerpt, printable};

use super::figures::{FIGURES, FigureUnit};
use super::tally::{SeverityRecall, Tally, recall_by_severity, shown_tallies};
use super::{EvalReport, JudgeSummary, SettingDifference};
use crate::matching::NEAR_LINES;
use crate::statistics::Estimate;

impl fmt::Display for EvalReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.measured.is_empty() {
            writeln!(f, "No case was measured.")?;
        } else {
            self.write_figures(f)?;
        }
        if !self.left_out.is_empty() {
            writeln!(f, "\nLeft out:")?;
        }
        for case in &self.left_out {
            writeln!(f, "  {}: {}", excerpt(&case.name, 80), excerpt(&case.reason, 300))?;
        }
        Ok(())
    }
}

impl EvalReport {
    fn write_figures(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { cases, faults, also_real, .. } = Tally::sum(&self.tallies(0));
        let extra = if also_real > 0 {
            format!(", and {also_real} more that are also real")
        } else {
            String::new()
        };
        writeln!(f, "{} with {}{extra}.", counted(cases, "case"), counted(faults, "known fault"))?;
        match &self.judge {
            None => writeln!(f, "Matched by place alone: within {NEAR_LINES} lines of the fault.")?,
            Some(JudgeSummary { name, rules_on_unlisted: false }) => writeln!(
                f,
                "Matched by place and meaning: in the fault's file, and the same fault to {}.",
                printable(name)
            )?,
            Some(JudgeSummary { name, rules_on_unlisted: true }) => writeln!(
                f,
                "Matched by meaning. {} also ruled on each finding that is not listed.",
                printable(name)
            )?,
        }
        for SettingDifference { setting, a, b } in &self.differences {
            writeln!(f, "`{setting}` is {} in A and {} in B.", excerpt(a, 40), excerpt(b, 40))?;
        }
        write_rows(f, &self.main_rows())?;
        for (index, _) in self.reviewers().enumerate() {
            write_rows(f, &self.breakdown_rows(index))?;
            write_rows(f, &self.threshold_rows(index))?;
        }
        self.write_notes(f)
    }

    /// "A: " or "B: ", where there are two configurations.
    fn letter(&self, configuration: usize) -> &'static str {
        if self.reviewers().count() == 2 { ["A: ", "B: "][configuration] } else { "" }
    }

    /// A row for each count and figure, with a column for each configuration.
    fn main_rows(&self) -> Vec<Vec<String>> {
        let tallies: Vec<_> = (0..self.reviewers().count()).map(|it| self.tallies(it)).collect();
        let totals: Vec<_> = tallies.iter().map(Tally::sum).collect();
        let (overall, pairs) = (Tally::sum(&totals), self.pairs());
        let row = |label: &str, cell: &dyn Fn(usize) -> String| -> Vec<String> {
            [label.to_owned()].into_iter().chain((0..totals.len()).map(cell)).collect()
        };
        let names: Vec<_> = self.reviewers().collect();
        let mut rows = vec![
            row("", &|it| format!("{}{}", self.letter(it), excerpt(names[it], 40))),
            row("found", &|it| format!("{} of {}", totals[it].found, totals[it].faults)),
            row("findings", &|it| totals[it].findings.to_string()),
        ];
        rows[0].extend(pairs.as_ref().map(|_| "B - A".to_owned()));
        for figure in FIGURES.iter().filter(|figure| (figure.is_shown)(&overall)) {
            let mut cells =
                row(figure.label, &|it| cell(figure.estimate(&tallies[it]), figure.unit, ""));
            cells.extend(
                pairs.as_ref().map(|pairs| cell(figure.difference(pairs), figure.unit, "+")),
            );
            rows.push(cells);
        }
        rows
    }

    /// Counts by severity and by set, and those of the held-back findings.
    fn breakdown_rows(&self, configuration: usize) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        let all: Vec<_> = self.measured.iter().collect();
        let severities = recall_by_severity(&all, configuration);
        if severities.iter().any(|it| it.severity.is_some()) {
            let row = |it: &SeverityRecall| {
                vec![format!("severity {}", it.name()), part(it.found, it.faults)]
            };
            rows.extend(severities.iter().map(row));
        }
        for (set, cases) in self.sets() {
            let tally = Tally::sum(&shown_tallies(&cases, configuration));
            rows.push(self.count_row(format!("set {}", excerpt(set, 30)), &tally));
        }
        let held_back = self.held_back(configuration);
        if held_back.findings > 0 {
            rows.push(self.count_row("held back".into(), &held_back));
        }
        self.with_heading(self.letter(configuration), rows)
    }

    fn threshold_rows(&self, configuration: usize) -> Vec<Vec<String>> {
        let rows = self.by_confidence(configuration).into_iter();
        let rows = rows.map(|(threshold, tally)| self.count_row(format!("{threshold:.1}"), &tally));
        self.with_heading(&format!("{}min confidence", self.letter(configuration)), rows.collect())
    }

    fn with_heading(&self, title: &str, mut rows: Vec<Vec<String>>) -> Vec<Vec<String>> {
        if let Some(width) = rows.iter().map(Vec::len).max() {
            let labels = self.count_columns().map(|column| column.0);
            rows.insert(
                0,
                [title].into_iter().chain(labels).take(width).map(str::to_owned).collect(),
            );
        }
        rows
    }

    fn count_row(&self, label: String, tally: &Tally) -> Vec<String> {
        [label].into_iter().chain(self.count_columns().map(|column| column.1(tally))).collect()
    }

    fn count_columns(&self) -> impl Iterator<Item = CountColumn> {
        let has_extra = self.measured.iter().flat_map(|it| &it.faults).any(|it| it.is_extra);
        let is_ruled = self.judge.as_ref().is_some_and(|judge| judge.rules_on_unlisted);
        let columns: [(bool, CountColumn); 8] = [
            (true, ("found", |it| part(it.found, it.faults))),
            (has_extra, ("also real", |it| part(it.also_real_found, it.also_real))),
            (true, ("findings", |it| it.findings.to_string())),
            (is_ruled, ("other real", |it| it.unlisted_real.to_string())),
            (is_ruled, ("nits", |it| it.nits.to_string())),
            (is_ruled, ("false", |it| it.false_findings.to_string())),
            (!is_ruled, ("unmatched", |it| it.unmatched.to_string())),
            (true, ("repeats", |it| it.repeats.to_string())),
        ];
        columns.into_iter().filter_map(|(is_shown, column)| is_shown.then_some(column))
    }

    fn write_notes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nIn brackets: 95% confidence intervals.")?;
        if self.pairs().is_some() {
            writeln!(f, "Where that of B - A spans 0, these cases do not tell the two apart.")?;
        }
        let reviews = self.measured.iter().flat_map(|case| &case.reviews);
        if let cached @ 1.. = reviews.filter(|it| it.review.is_cached).count() {
            writeln!(
                f,
                "Seconds leave out {} with cached calls; `--no-cache` measures all.",
                counted(cached, "review")
            )?;
        }
        Ok(())
    }
}

/// A column's heading, and how its cells are made.
type CountColumn = (&'static str, fn(&Tally) -> String);

fn part(found: usize, faults: usize) -> String {
    format!("{found} of {faults}")
}

/// Writes an empty line and then aligned rows, if there are any.
fn write_rows(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    if !rows.is_empty() {
        writeln!(f)?;
    }
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.chars().count()).max()
    };
    for row in rows {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, it)| format!("{it:0$}", width(column).unwrap_or(0)));
        writeln!(f, "{}", cells.collect::<Vec<_>>().join("   ").trim_end())?;
    }
    Ok(())
}

/// Formats an estimate with its interval. `plus` goes before a positive number.
fn cell(estimate: Option<Estimate>, unit: FigureUnit, plus: &str) -> String {
    let Some(Estimate { value, interval }) = estimate else { return "-".to_owned() };
    let number = |value: f64| {
        let size = match unit {
            FigureUnit::Share => format!("{:.0}", value.abs() * 100.0),
            FigureUnit::Tokens => format!("{:.0}", value.abs()),
            FigureUnit::Seconds => format!("{:.1}", value.abs()),
        };
        let is_zero = size.trim_matches(['0', '.']).is_empty();
        let sign = if value < 0.0 { "-" } else { plus };
        format!("{}{size}", if is_zero { "" } else { sign })
    };
    let interval = interval.map(|[low, high]| format!(" ({} to {})", number(low), number(high)));
    let percent = if unit == FigureUnit::Share { "%" } else { "" };
    format!("{}{percent}{}", number(value), interval.unwrap_or_default())
}
