//! Whether each call is allowed: by its caller's policies and boundary, and by the endpoint that it passes.

use std::collections::HashSet;

use nodejoin_core::{Cause, Partition};

use super::Judge;
use crate::fault::{Fault, Gap, Wanted};
use crate::model::{Endpoint, Id, Origin, PolicyDocument, Role};
use crate::needs::{Need, Service};
use crate::policy::{Decision, Principal, Request, combine};
use crate::reach::Exit;
use crate::remedy::{Remedy, Setting};

/// The account that holds EKS's own images in these regions. Each other region has its own.
const EKS_REGISTRY: &str = "602401143452";
const EKS_REGISTRY_REGIONS: &str = "ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-southeast-1 \
    ap-southeast-2 ca-central-1 eu-central-1 eu-north-1 eu-west-1 eu-west-2 eu-west-3 sa-east-1 us-east-1 us-east-2 \
    us-west-1 us-west-2";

/// Why some actions are refused.
#[derive(PartialEq)]
enum Refusal<'m> {
    NotInPolicies,
    NotIn(&'m Origin, Setting),
    DeniedBy(&'m Origin, Setting, String),
}

impl<'m> Judge<'m> {
    /// `exit` is how the calls travel, if that is known.
    pub(super) fn permissions(&mut self, need: &Need, exit: Option<Exit>) {
        let endpoint = if let Some(Exit::Endpoint(id)) = exit { Some(&self.model.endpoints[id]) } else { None };
        let caller = need.caller.map(|role| &self.model.roles[role]);
        let region = self.cluster.region.as_deref();
        let mut context = vec![("aws:SecureTransport", Some("true"))];
        context.extend(region.map(|region| ("aws:RequestedRegion", Some(region))));
        match (endpoint, exit) {
            (Some(endpoint), _) => {
                context.extend([
                    ("aws:SourceVpc", Some(&*self.model.vpcs[endpoint.vpc].id)),
                    ("aws:SourceVpce", Some(&*endpoint.id)),
                ]);
            }
            (None, Some(_)) => context.extend([("aws:SourceVpc", None), ("aws:SourceVpce", None)]),
            (None, None) => {}
        }
        context.extend(endpoint.filter(|_| need.service == Service::S3).into_iter().flat_map(owner_of_layers));
        let mut refusals: Vec<(Refusal<'m>, Vec<&'static str>)> = Vec::new();
        for &action in need.actions {
            let resource = self.resource(need.service, action);
            let principal = caller.map(|role| Principal::Role(&role.arn));
            let request = Request { action, resource: resource.as_deref(), principal, context: &context };
            let by_caller = caller.and_then(|role| self.refusal_of_role(role, &request, need));
            let by_endpoint = endpoint.and_then(|endpoint| self.refusal_of_endpoint(endpoint, &request, need));
            for refusal in by_caller.into_iter().chain(by_endpoint) {
                match refusals.iter_mut().find(|(known, _)| *known == refusal) {
                    Some((_, actions)) => actions.push(action),
                    None => refusals.push((refusal, vec![action])),
                }
            }
        }
        for (refusal, actions) in refusals {
            let mut fault = denial(refusal, actions, need, caller);
            // Endpoints are usually given one policy between them.
            if let Some(policy) =
                endpoint.and_then(|endpoint| endpoint.policy.as_ref()).filter(|policy| policy.origin == fault.site)
            {
                fault.mistake = format!("endpoint policy {}", policy.text);
            }
            self.fault(Fault { is_blocker: !need.is_optional, ..fault });
        }
    }

    /// What `action` is called on, where a policy is likely to name it.
    fn resource(&self, service: Service, action: &str) -> Option<String> {
        let region = self.cluster.region.as_deref()?;
        let partition = Partition::of(region).id;
        let account = nodejoin_core::symbolic::UNKNOWN;
        Some(match (service, action) {
            (Service::S3, _) => format!("arn:{partition}:s3:::prod-{region}-starport-layer-bucket/layer"),
            (Service::EcrDocker, _) if self.cluster.is_self_hosted => return None,
            (Service::EcrDocker, _) => {
                let owner =
                    if EKS_REGISTRY_REGIONS.split(' ').any(|known| known == region) { EKS_REGISTRY } else { account };
                format!("arn:{partition}:ecr:{region}:{owner}:repository/amazon-k8s-cni")
            }
            (_, "ec2:CreateTags" | "ec2:AssignPrivateIpAddresses" | "ec2:AssignIpv6Addresses") => {
                format!("arn:{partition}:ec2:{region}:{account}:network-interface/eni-0")
            }
            (Service::Eks | Service::EksAuth, _) => self.cluster.arn.clone()?,
            (Service::Bucket(_), _) => {
                format!("arn:{partition}:s3:::{}/config", self.pool.launch.installer.as_ref()?.folder.as_ref()?)
            }
            (Service::Sts | Service::SecretsManager | Service::Ssm, _) | (_, "kms:Decrypt") => {
                return None;
            }
            // These actions take no resource.
            _ => "*".to_owned(),
        })
    }

    fn refusal_of_role(&mut self, role: &'m Role, request: &Request<'_>, need: &Need) -> Option<Refusal<'m>> {
        let request = &Request { principal: None, ..*request };
        let decisions: Vec<_> = role.policies.iter().map(|policy| policy.evaluate(request)).collect();
        for (policy, decision) in role.policies.iter().zip(&decisions) {
            if let Decision::Denied { statement } = decision {
                return Some(Refusal::DeniedBy(&policy.origin, Setting::Policy, statement.clone()));
            }
        }
        match combine(decisions) {
            Decision::NotAllowed { .. } | Decision::Unknown { .. } if !role.origin.is_known() => {
                self.found.gaps.push(Gap::of(&role.origin, "role", Wanted::OtherState));
            }
            Decision::NotAllowed { .. } => return Some(Refusal::NotInPolicies),
            decision => self.doubt_if_unknown(decision, &role.origin, request, need),
        }
        self.refusal_of_limit(role.boundary.as_ref()?, Setting::Boundary, request, need)
    }

    fn refusal_of_endpoint(
        &mut self,
        endpoint: &'m Endpoint,
        request: &Request<'_>,
        need: &Need,
    ) -> Option<Refusal<'m>> {
        // Where the caller is not a role of the user's, it is none that the policy could name.
        let stranger = Principal::Role("arn:aws:iam::000000000000:role/of-another-account");
        let principal = request.principal.or((need.service == Service::S3).then_some(stranger));
        self.refusal_of_limit(endpoint.policy.as_ref()?, Setting::Policy, &Request { principal, ..*request }, need)
    }

    /// A boundary or an endpoint's policy grants nothing, and refuses whatever it does not allow.
    fn refusal_of_limit(
        &mut self,
        limit: &'m PolicyDocument,
        setting: Setting,
        request: &Request<'_>,
        need: &Need,
    ) -> Option<Refusal<'m>> {
        match limit.evaluate(request) {
            Decision::NotAllowed { .. } => return Some(Refusal::NotIn(&limit.origin, setting)),
            Decision::Denied { statement } => return Some(Refusal::DeniedBy(&limit.origin, setting, statement)),
            decision => self.doubt_if_unknown(decision, &limit.origin, request, need),
        }
        None
    }

    fn doubt_if_unknown(&mut self, decision: Decision, holder: &Origin, request: &Request<'_>, need: &Need) {
        if let Decision::Unknown { why, .. } = decision
            && !need.is_optional
        {
            self.doubt(Wanted::Trial, format!("whether {} allows {}: {why}", holder.name, request.action));
        }
    }

    pub(super) fn node_role_trust(&mut self, needs: &[Need]) {
        match self.pool.role {
            Some(role) => self.trust(role, "ec2.amazonaws.com", "sts:AssumeRole"),
            // Only EKS knows a node by its role.
            None if self.cluster.is_self_hosted && needs.iter().all(|need| need.actions.is_empty()) => {}
            None if self.pool.launch.origin.is_known() && self.pool.kind.is_users_instance() => {
                let message = format!("{} gives its instances no role", self.pool.launch.origin.name);
                let advice = "Give it an instance profile whose role has the node's policies.".to_owned();
                self.fault(Fault::blocker(
                    Cause::NoCredentials,
                    &self.pool.launch.origin,
                    message,
                    Remedy::Change(Setting::InstanceProfile, advice),
                ));
            }
            None => {}
        }
    }

    pub(super) fn trust(&mut self, role: Id<Role>, service: &str, action: &str) {
        let role = &self.model.roles[role];
        let Some(trust) = &role.trust else { return };
        // China's partition has had both spellings.
        let decisions = [service.to_owned(), format!("{service}.cn")].map(|service| {
            trust.evaluate(&Request {
                action,
                resource: None,
                principal: Some(Principal::Service(&service)),
                context: &[],
            })
        });
        match combine(decisions) {
            Decision::NotAllowed { .. } | Decision::Denied { .. } => {
                let message = format!("{} does not let {service} assume it", role.origin.name);
                let advice = format!("Allow {action} to the service principal {service} in its trust policy.");
                self.fault(Fault::blocker(
                    Cause::NoCredentials,
                    &role.origin,
                    message,
                    Remedy::Change(Setting::Trust, advice),
                ));
            }
            Decision::Unknown { why, .. } => self
                .found
                .assumptions
                .push(format!("the trust policy of {}, taken to admit {service}: {why}", role.origin.name)),
            Decision::Allowed | Decision::AllowedForAccount => {}
        }
    }
}

/// The bucket of ECR's layers, and the signer of their URLs, are in no account or organisation of the user's.
fn owner_of_layers(endpoint: &Endpoint) -> Vec<(&str, Option<&str>)> {
    let text = endpoint.policy.as_ref().map_or("", |policy| &policy.text);
    let is_account = |word: &&str| word.len() == 12 && word.bytes().all(|digit| digit.is_ascii_digit());
    let accounts: HashSet<_> = text.split('"').filter(is_account).collect();
    // Of several accounts, one may be ECR's.
    let account = (accounts.len() == 1).then_some(("aws:ResourceAccount", Some("000000000000")));
    ["aws:ResourceOrgID", "aws:PrincipalOrgID"]
        .map(|key| (key, Some("o-of-another")))
        .into_iter()
        .chain(account)
        .collect()
}

fn denial(refusal: Refusal<'_>, actions: Vec<&'static str>, need: &Need, caller: Option<&Role>) -> Fault {
    let (list, nobody) = (actions.join(", "), Origin::default());
    let role = caller.map_or(&nobody, |role| &role.origin);
    let (site, reason, remedy) = match refusal {
        Refusal::NotInPolicies => (role, format!("no policy of {} allows", role.name), Remedy::Allow { actions }),
        Refusal::NotIn(site, setting) => {
            let limit = if setting == Setting::Boundary { "permissions boundary" } else { "policy" };
            let on = if need.service == Service::S3 { " on prod-REGION-starport-layer-bucket/*" } else { "" };
            let advice = format!("Add a statement that allows {list}{on}: what this policy does not allow is denied.");
            (site, format!("the {limit} of {} does not allow", site.name), Remedy::Change(setting, advice))
        }
        Refusal::DeniedBy(site, setting, statement) => (
            site,
            format!("{statement} of {} denies", site.name),
            Remedy::Change(setting, format!("Take {list} out of that statement, or narrow its conditions.")),
        ),
    };
    let fault = Fault::blocker(Cause::IamDenied, site, format!("{reason} {list}, needed to {}", need.purpose), remedy);
    let fault = Fault { mistake: reason, ..fault };
    if caller.is_some() { fault.involving(role) } else { fault }
}
