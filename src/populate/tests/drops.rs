use crate::{
    populate::{Dice, MAX_CHANCE, bonus_factor},
    recipe::Loot,
};

#[test]
fn drop_frequencies_match_the_odds_with_and_without_a_capped_bonus() {
    const ROLL_COUNT: u32 = 1_000_000;
    let loot = Loot::default();
    let table = loot.table("Boss").unwrap();
    let mut dice = Dice::new(5);
    // Computed by hand from chances of 0.12, 0.5 and 0.6, which a factor of 2 makes 0.24, 0.95 and 0.95.
    for (bonuses, expected_odds) in
        [([0.0; 2], [0.12, 0.44, 0.264, 0.176]), ([0.25, 0.6], [0.24, 0.722, 0.0361, 0.0019])]
    {
        let factor = bonus_factor(bonuses);
        let odds = table.odds(factor);
        let mut counts = [0u32; 4];
        for _ in 0..ROLL_COUNT {
            let rolled = table.roll(factor, &mut dice);
            counts[odds.iter().position(|&(name, _)| name == rolled).unwrap()] += 1;
        }
        for (((name, probability), expected), count) in odds.into_iter().zip(expected_odds).zip(counts) {
            // The chances are `f32`.
            assert!((probability - expected).abs() < 1e-6, "{name}: {probability}");
            // Four standard errors of a binomial proportion.
            let frequency = f64::from(count) / f64::from(ROLL_COUNT);
            let standard_error = (expected * (1.0 - expected) / f64::from(ROLL_COUNT)).sqrt();
            assert!((frequency - expected).abs() < 4.0 * standard_error, "{name}: {frequency}");
        }
    }
}

#[test]
fn odds_sum_to_one_for_any_factor() {
    let loot = Loot::default();
    for factor in [0.0, -1.0, f32::NAN, f32::INFINITY, bonus_factor([-3.0, -3.0])] {
        let probabilities: Vec<f64> =
            loot.tables[0].odds(factor).into_iter().map(|(_, probability)| probability).collect();
        // `f64` rounding error.
        assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        assert_eq!(probabilities[0], if factor > 0.0 { MAX_CHANCE.into() } else { 0.0 });
    }
}

#[test]
fn table_errors_name_the_valid_sources_or_the_invalid_key() {
    let mut loot = Loot::default();
    assert!(loot.table("chest").unwrap_err().to_string().contains("\"elite\""));
    loot.tables[1].rarities[2].chance = -0.1;
    assert!(loot.table("elite").unwrap_err().to_string().contains("`loot.tables[1].rarities[2].chance`"));
}
