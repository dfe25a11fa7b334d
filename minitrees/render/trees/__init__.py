"""Pictures of trees and of lists of rules."""
