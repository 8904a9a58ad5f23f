//! Suggests a correction for a misspelled name.

/// The candidate with the smallest edit distance to `name`, if that is at most a third of the
/// length of `name`.
pub fn find_nearest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let max_distance = name.len().div_ceil(3);
    let similar_lengths = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= max_distance);
    let lowercase_name = name.to_ascii_lowercase();
    let scored = similar_lengths.map(|candidate| {
        (
            strsim::levenshtein(&lowercase_name, &candidate.to_ascii_lowercase()),
            candidate,
        )
    });
    scored
        .min()
        .filter(|&(distance, _)| distance <= max_distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::find_nearest_name;

    #[test]
    fn suggests_only_names_within_the_max_edit_distance() {
        let names = ["inline", "fold_constants"];
        assert_eq!(find_nearest_name("inlnie", names), Some("inline"));
        assert_eq!(
            find_nearest_name("Fold-Constant", names),
            Some("fold_constants")
        );
        assert_eq!(find_nearest_name("unroll", names), None);
    }
}
