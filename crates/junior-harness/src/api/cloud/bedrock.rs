//! Amazon Bedrock: its regional address, and an API key or AWS credentials.

use std::sync::Arc;

use junior_base::{Cancel, Failure, Result};
use junior_cloud::aws::AwsProfile;

use super::{chosen_address, place_name, set_address};
use crate::api::auth::{ApiKey, KeyHeader};
use crate::api::options::ApiOptions;
use crate::api::route::ModelRoute;

pub(super) fn sign_in(route: &mut ModelRoute, options: &ApiOptions, cancel: &Cancel) -> Result<()> {
    let checked = |region: &str| place_name(region, "AWS_REGION", "us-east-1");
    let named = options.cloud.bedrock_region.as_deref().map(checked).transpose()?;
    let of_model = route.model.as_deref().and_then(region_of_arn).map(checked).transpose()?;
    let mut profile = AwsProfile::load(&options.env, named.as_deref(), cancel)?;
    if profile.region().is_none() && of_model.is_some() {
        profile = AwsProfile::load(&options.env, of_model.as_deref(), cancel)?;
    }
    let region = profile.region().map(checked).transpose()?;
    if let Some((region, other)) =
        region.as_ref().zip(of_model).filter(|(own, other)| *own != other)
    {
        let message = format!("the model's ARN is in `{other}`, but the AWS region is `{region}`");
        return Err(Failure::usage(message)
            .hint(format!("set `AWS_REGION={other}` to send the code there")));
    }
    let no_region = || {
        Failure::usage("no AWS region is set for Amazon Bedrock")
            .hint("set `AWS_REGION`, such as `us-east-1`, or `region` in the AWS profile")
    };
    let official = region.as_deref().map(|region| address(region, profile.uses_fips()));
    let own = profile.endpoint_url("Bedrock Runtime");
    let own = chosen_address(route, options, own, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME")?;
    let address = own.as_ref().or(official.as_ref()).ok_or_else(no_region)?;
    if !set_address(route, options, address, official.as_deref().unwrap_or_default())? {
        return Ok(());
    }
    if let Some(secret) = options.cloud.bedrock_api_key.clone() {
        let variable = "AWS_BEARER_TOKEN_BEDROCK";
        route.auth.key = Some(ApiKey { secret, header: KeyHeader::Bearer, variable });
    } else {
        // A signature names the region, whatever the address.
        region.ok_or_else(no_region)?;
        route.auth.identity = Some(Arc::new(profile.sign_in("bedrock", cancel)?));
    }
    Ok(())
}

/// The region in `arn:aws:bedrock:REGION:ACCOUNT:RESOURCE`. The resource exists only there.
fn region_of_arn(model: &str) -> Option<&str> {
    model.strip_prefix("arn:")?.split(':').nth(2).filter(|region| !region.is_empty())
}

fn address(region: &str, uses_fips: bool) -> String {
    let domain = match region.split('-').next() {
        Some("cn") => "amazonaws.com.cn",
        Some("eusc") => "amazonaws.eu",
        _ => "amazonaws.com",
    };
    format!("https://bedrock-runtime{}.{region}.{domain}", if uses_fips { "-fips" } else { "" })
}
