//! Tables of the ways to write a credential, and of the code that only looks like one.

use crate::mask::mask;

/// Made-up values that every form must mask.
const RANDOM: &[&str] = &[
    "Zq8vT3xLw9KpFakeB7n2Qx",
    "fa4e0000c1d2e3f4a5b6c7d8e9f0fa4e",
    "kQzRtXwLmNpVbYhGfDsAfAkE",
    "fa4e0b1c-2d3e-4f50-a617-28394a5b6c7d",
    "Fk8Q~Zq8vT3x.Lw9Kp_Zq8vT3x-aB1c",
];

/// Made-up values of the kinds that people choose, which every password form must mask too.
const CHOSEN: &[&str] =
    &["Zq8vT3xLw9Kp", "Zq8v.T3xLw9Kp", "F4ke!pw#9", "Fake2024!", "N0t@Real$1", "Fakeword2024"];

/// A table's entries: its lines but for comments, with `⏎` for a line break.
fn entries(table: &str) -> impl Iterator<Item = String> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with("## "));
    lines.map(|line| line.replace('⏎', "\n"))
}

/// The text as it is in a file, and as it is in a diff with either line ending.
fn as_written(text: &str) -> [String; 3] {
    let added = format!("+{}\n", text.replace('\n', "\n+"));
    [text.to_owned(), added.replace('\n', "\r\n"), added]
}

/// Puts each value at the `§` of each form, and returns the cases that are not masked exactly.
fn missed(table: &str, values: &[&str]) -> Vec<String> {
    let is_masked = |form: &String, value| {
        let masked = mask(&form.replace('§', value)).replace("[masked:password]", "§");
        masked.replace("[masked:secret]", "§") == *form
    };
    let mut missed = Vec::new();
    for form in entries(table) {
        for value in values {
            if !as_written(&form).iter().all(|form| is_masked(form, value)) {
                missed.push(format!("{form} with {value}: {}", mask(&form.replace('§', value))));
            }
        }
    }
    missed
}

#[test]
fn each_form_of_password_is_masked() {
    let missed = missed(include_str!("passwords.txt"), &[RANDOM, CHOSEN].concat());
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn each_form_of_key_is_masked() {
    let missed = missed(include_str!("keys.txt"), RANDOM);
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn weak_and_odd_values_are_masked_where_the_form_is_clear() {
    for entry in entries(include_str!("values.txt")) {
        let (before, rest) = entry.split_once('«').unwrap();
        let (value, after) = rest.split_once('»').unwrap();
        assert_eq!(missed(&format!("{before}§{after}"), &[value]), [""; 0]);
    }
}

#[test]
fn code_that_holds_no_secret_is_unchanged() {
    let texts = entries(include_str!("harmless.txt")).flat_map(|text| as_written(&text));
    let masked: Vec<_> = texts.filter(|text| mask(text) != *text).collect();
    assert!(masked.is_empty(), "{masked:#?}");
}

#[test]
fn a_changed_value_is_masked_on_both_sides_of_a_diff() {
    let diff = " - name: DB_PASSWORD\n-  value: F4ke!old\n+  value: F4ke!new\n";
    let masked = " - name: DB_PASSWORD\n-  value: [masked:password]\n+  value: [masked:password]\n";
    assert_eq!(mask(diff), masked);
}
