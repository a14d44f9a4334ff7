//! What do the definitions cost, and can an agent tell the tools apart?

mod bloated_description;
mod bloated_instructions;
mod bloated_param;
mod budget;
mod budget_huge;
mod budget_large;
mod confusable_names;
mod find_miss;
mod generated_titles;
mod huge_enum;
mod many_tools;
mod misplaced_description;
mod overlapping_tools;
mod repeated_text;
mod terse_description;
mod thin_description;
mod too_many_tools;
mod unclear_tools;
mod unstated_effect;
mod unstated_result;
mod unused_defs;
mod wording;
